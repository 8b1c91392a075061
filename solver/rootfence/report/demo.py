"""Our Tables 1 and 2 beside those of Kubica, Hoser and Wilinski."""

from collections.abc import Mapping, Sequence

import numpy as np

from rootfence.networks.paper import CASES
from rootfence.report.numbers import duration
from rootfence.report.summary import paper_rows
from rootfence.report.text import Report, Table
from rootfence.results.demo import Demo
from rootfence.results.result import Result

# As printed in the paper, for HIBA_USNE on 24 threads.
_PUBLISHED_TABLE_1 = {
    "paper: proved": ("2", "1", "0", "5", "6"),
    "paper: undecided": ("1", "2", "4", "0", "3"),
    "paper: bisections": ("37", "29,210", "117", "41,899", "245,816,596"),
    "paper: time": ("< 1 s", "1 s", "< 1 s", "2 s", "12,107 s"),
}
_PUBLISHED_TABLE_2 = {"paper: time": ("< 1 s", "< 1 s", "< 1 s", "< 1 s", "2 s")}


def _search_rows(result: Result) -> dict[str, str]:
    rows = {
        "fixed points proved": str(len(result.roots)),
        "stable": str(np.count_nonzero(result.roots.unstable_directions == 0)),
        "status": result.status,
    }
    counts = paper_rows(result)
    if result.settings.strategy == "hiba":
        return rows | counts
    return rows | {name: counts[name] for name in ("bisections", "time")}


def _table(columns: list[dict[str, str]], published: Mapping[str, Sequence[str]]) -> Table:
    header = [f"n={neurons}, N={patterns}" for neurons, patterns in CASES[: len(columns)]]
    ours = [[name, *(column[name] for column in columns)] for name in columns[0]]
    theirs = [[name, *cells[: len(columns)]] for name, cells in published.items()]
    return Table(["", *header], ours + theirs)


def demo_summary(demo: Demo) -> Report:
    designs = [{"status": found.status, "time": duration(found.seconds)} for found in demo.designs]
    counts = ", ".join(str(len(result.roots)) for result in demo.searches)
    exactly = "Exactly" if demo.status == "complete" else "At least"
    return Report(
        [
            "x = sigmoid(W x), where sigmoid(t) = 2/(1+exp(-t)) - 1, for n neurons and N patterns",
            "The paper is Kubica, Hoser and Wilinski (2020); its figures are for 24 threads.",
            "",
            "Table 1. All fixed points, with W from Hebb's rule",
            _table(list(map(_search_rows, demo.searches)), _PUBLISHED_TABLE_1),
            "Table 2. Is there a W that makes the patterns fixed points?",
            _table(designs, _PUBLISHED_TABLE_2),
            *dict.fromkeys(
                f"{found.status.capitalize()}: {found.reason}." for found in demo.designs
            ),
            "",
            f"{exactly} {counts} fixed points, each one proved.",
        ]
    )
