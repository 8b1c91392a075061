"""Summaries, progress and plots."""
