"""Random problems with planted roots, which the solver must never lose."""
