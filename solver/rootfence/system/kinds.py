"""The kinds of node in a lifted form. The numbers are stored in results, and never change."""

from enum import IntEnum


class Kind(IntEnum):
    UNKNOWN = 0
    AFFINE = 1
    # Atoms of two arguments.
    PRODUCT = 2
    MAX = 3
    ATAN2 = 4
    # Atoms of one argument. The parameter of the two powers is their exponent.
    INTEGER_POWER = 10  # any exponent but 0 and 1; -1 is the reciprocal
    REAL_POWER = 11  # of t > 0, and of t = 0 too if the exponent is positive
    SQRT = 12
    EXP = 13
    LOG = 14
    ABS = 15
    SIGN = 16
    SIN = 17
    COS = 18
    TAN = 19
    ASIN = 20
    ACOS = 21
    SINH = 22
    COSH = 23
    ASINH = 24
    ACOSH = 25
    ATANH = 26
    # Activations. With a parameter d other than 0, where d * sup sigma' < 1, the atom is implicit:
    # the one value a such that a = sigma(t + d * a).
    TANH = 30
    ATAN = 31
    LOGISTIC = 32
    RELU = 33
    SOFTPLUS = 34


FIRST_UNARY = 10
FIRST_ACTIVATION = 30
