"""The functions that users call. Only these and the command line choose an engine."""
