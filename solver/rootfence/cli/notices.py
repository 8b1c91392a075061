"""One-line messages on stderr."""

import logging
import sys

from rootfence.report.text import printable


def notice(message: str) -> None:
    # A live progress bar stands in for sys.stderr, which click.echo would get round.
    print(f"rootfence: {printable(' '.join(message.splitlines()))}", file=sys.stderr)


class NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notice(record.getMessage())
