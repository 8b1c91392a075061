"""Weights that make given patterns fixed points."""
