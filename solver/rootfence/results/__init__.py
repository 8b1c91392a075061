"""What the solver hands back: frozen dataclasses over arrays."""
