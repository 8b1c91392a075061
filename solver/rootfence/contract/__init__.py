"""Contractors: each shrinks a box without losing a solution."""
