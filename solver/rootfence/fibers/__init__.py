"""Directional fibers and other sources of candidate roots. Only the prover makes them roots."""
