"""Exit statuses."""

from enum import IntEnum


class Exit(IntEnum):
    COMPLETE = 0
    FAILURE = 1
    BAD_INPUT = 2
    UNFINISHED = 3
    INTERRUPTED = 130


def exit_status(status: str, interrupted: bool = False) -> Exit:
    """The exit status for a result's status."""
    if interrupted:
        return Exit.INTERRUPTED
    return Exit.COMPLETE if status == "complete" else Exit.UNFINISHED
