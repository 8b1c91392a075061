"""Find and prove all solutions of nonlinear systems."""
