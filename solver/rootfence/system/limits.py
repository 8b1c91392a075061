"""How large a system may be. Each limit is well above what the search can finish."""

MAX_UNKNOWNS = 10_000
MAX_NODES = 2_000_000
MAX_EXPONENT = 1_000_000
# Of the numerator and the denominator of an exact number. Every float fits.
MAX_BITS = 4096
