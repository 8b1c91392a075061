"""The branch-and-prune loop and its bookkeeping."""
