"""Proofs of existence, uniqueness and stability."""
