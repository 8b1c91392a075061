"""Reports of sentences and tables, as plain text or HTML. What they hold is never markup."""

import html
from collections.abc import Sequence
from typing import NamedTuple

MOST_ROWS = 40
_WIDEST_CELL = 60


def printable(text: str) -> str:
    """Control characters are spelled out, so that a name from a file cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left_out: int = 0
    """How many more rows there are."""

    def _cells(self) -> list[list[str]]:
        return [
            [
                cell if len(cell) <= _WIDEST_CELL else f"{cell[: _WIDEST_CELL - 3]}..."
                for cell in map(printable, row)
            ]
            for row in (self.header, *self.rows)
        ]

    def _footer(self) -> list[str]:
        return [f"... and {self.left_out:,} more"] if self.left_out else []

    def text(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        # A first column without a heading holds the names of the rows.
        first = str.rjust if self.header[0] else str.ljust
        lines = [
            "  ".join([first(row[0], widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
            for row in cells
        ]
        return "\n".join(lines + self._footer())

    def html(self) -> str:
        header, *rows = ([html.escape(cell) for cell in row] for row in self._cells())
        lines = [f"<thead><tr><th>{'</th><th>'.join(header)}</th></tr></thead>"]
        lines += [f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows]
        lines += [f'<tr><td colspan="{len(header)}">{line}</td></tr>' for line in self._footer()]
        return f"<table>{''.join(lines)}</table>"


class Report(NamedTuple):
    """A blank line sets each table off from the sentences around it."""

    blocks: Sequence[str | Table]

    def text(self) -> str:
        parts = [
            printable(block) if isinstance(block, str) else f"\n{block.text()}\n"
            for block in self.blocks
        ]
        return "\n".join(parts).replace("\n\n\n", "\n\n").strip("\n")

    def html(self) -> str:
        parts = [
            f"<p>{html.escape(printable(block))}</p>" if isinstance(block, str) else block.html()
            for block in self.blocks
        ]
        # These classes keep Jupyter from reading dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
