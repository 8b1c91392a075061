"""Summaries of a design, and of what a network recalls."""

import numpy as np

from rootfence.report.numbers import above, counted
from rootfence.report.sentences import conclusion
from rootfence.report.text import MOST_ROWS, Report, Table
from rootfence.results.boxes import stability_of
from rootfence.results.design import Design, Recall

_WIDEST_TABLE = 8
_KINDS = {
    "pattern": "pattern {}",
    "near": "near pattern {}",
    "negative": "minus pattern {}",
    "spurious": "spurious",
}


def design_summary(design: Design) -> Report:
    count, size = design.patterns.shape
    blocks: list[str | Table] = [
        f"Weights for {counted(count, 'pattern')} of {counted(size, 'neuron')}: {design.equation}"
    ]
    if design.network is None or design.lower is None or design.upper is None:
        opening = "No weights exist" if design.status == "infeasible" else "Undecided"
        return Report([*blocks, f"{opening}: {design.reason}."])
    table = np.column_stack([design.network.weights().mid, design.network.b])[
        :, : design.lower.shape[1]
    ]
    if size <= _WIDEST_TABLE:
        names = design.network.variables
        rows = [[name, *map("{:.6g}".format, row)] for name, row in zip(names, table, strict=True)]
        blocks.append(Table(["into", *names, "bias"][: table.shape[1] + 1], rows))
    width = above(float((design.upper - design.lower).max()) * 1.001, 1)
    blocks.append(
        f"The largest weight is {abs(table[:, :size]).max():.6g} in size. An exact solution is "
        f"within {width} of the weights."
    )
    family = f"the solutions form a set of dimension {design.dimension:,}"
    return Report(
        [*blocks, f"Feasible: {family if design.dimension else 'the solution is unique'}."]
    )


def recall_summary(recall: Recall) -> Report:
    directions = recall.result.roots.unstable_directions
    rank = np.array([list(_KINDS).index(kind) for kind in recall.kind], int)
    order = np.lexsort((directions != 0, recall.pattern, rank))
    rows = [
        [
            str(root + 1),
            _KINDS[recall.kind[root]].format(recall.pattern[root] + 1),
            "" if recall.pattern[root] < 0 else f"{recall.distance[root]:.1e}",
            stability_of(directions[root]),
        ]
        for root in order[:MOST_ROWS]
    ]
    table = Table(["root", "is", "distance", "stability"], rows, len(order) - len(rows))
    closing = conclusion(recall.result), recall_conclusion(recall)
    return Report([recall.result.problem.equation, *([table] if rows else []), *closing])


def recall_conclusion(recall: Recall) -> str:
    stable = recall.result.roots.unstable_directions == 0
    nouns = {
        "pattern": ("pattern", "patterns"),
        "near": ("near a pattern",) * 2,
        "negative": ("negative", "negatives"),
        "spurious": ("spurious",) * 2,
    }
    parts = [
        f"{counted(int(chosen.sum()), *nouns[kind])} ({stable[chosen].sum():,} stable)"
        for kind in nouns
        if (chosen := recall.kind == kind).any() or kind in ("pattern", "spurious")
    ]
    return f"Of these: {', '.join(parts)}."
