"""The trusted arithmetic: rounding, interval operations and elementary functions."""
