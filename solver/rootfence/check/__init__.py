"""The independent checker. It shares no arithmetic, lowering or prover with the solver."""
