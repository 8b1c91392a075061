"""The errors that users see."""


class InputError(ValueError):
    """The problem, a file or an option is wrong. The message is one line that names the cause."""


class CrossCheckError(RuntimeError):
    """Two rigorous methods disagree, which is a fault in rootfence."""
