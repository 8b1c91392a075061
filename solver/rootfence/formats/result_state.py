"""The resumable state in a result file.

It holds the lifted form itself, so that going on never depends on lowering being repeatable.
Kernels check no bounds, so every index that they follow is checked here.
"""

import numpy as np

from rootfence.formats.result_values import Json, packed, require, unpacked, unpacked_bounds
from rootfence.results.boxes import RootList
from rootfence.results.result import Continuation
from rootfence.search.boxes import well_formed
from rootfence.search.findings import Count, Findings, Pieces, Reason, Regions, Roots
from rootfence.system.form import Form, Lifted
from rootfence.system.kinds import FIRST_UNARY, Kind


def _packed_fields(table: Form | Pieces | Regions) -> Json:
    return {
        name: packed(value) if isinstance(value, np.ndarray) else value
        for name, value in table._asdict().items()
    }


def write_state(state: Continuation) -> Json:
    """Of the roots it holds only the unknowns; the rest of them is in the result itself."""
    lifted, findings = state.lifted, state.findings
    unknown = np.s_[:, : lifted.form.unknowns]
    return {
        "form": _packed_fields(lifted.form),
        "sieve": None if lifted.sieve is None else _packed_fields(lifted.sieve),
        "odd": bool(lifted.odd),
        "boxes": packed(state.boxes),
        "roots": {
            "lower": packed(findings.roots.lower[unknown]),
            "upper": packed(findings.roots.upper[unknown]),
        },
        "pieces": _packed_fields(findings.pieces),
        "regions": _packed_fields(findings.regions),
        "counts": packed(findings.counts),
    }


def read_state(stored: Json, roots: RootList, pending: int) -> Continuation:
    form = _read_form(stored["form"], roots.lower.shape[1])
    sieve = None if stored["sieve"] is None else _read_form(stored["sieve"], form.unknowns)
    require(isinstance(stored["odd"], bool), "'odd' is not true or false")
    lifted = Lifted(form, sieve, stored["odd"])
    boxes = unpacked(stored, "boxes", "float64", pending, None)
    require(well_formed(lifted, boxes), "the pending boxes do not fit the problem")
    return Continuation(lifted, boxes, _read_findings(stored, form, roots))


def _read_findings(stored: Json, form: Form, roots: RootList) -> Findings:
    width = form.unknowns + len(form.outputs)
    lower, upper = unpacked_bounds(stored["roots"], len(roots), form.unknowns)
    require(roots.unique_lower.shape == lower.shape, "the uniqueness boxes do not fit the problem")
    pieces = unpacked_bounds(stored["pieces"], None, width)
    free = unpacked(stored["pieces"], "free", "bool", len(pieces[0]), form.unknowns)
    regions = unpacked_bounds(stored["regions"], None, width)
    reason = unpacked(stored["regions"], "reason", "int64", len(regions[0]))
    require(_within(reason, len(Reason)), "a region has an unknown reason")
    counts = unpacked(stored, "counts", "int64", None)[: len(Count)]
    return Findings(
        Roots(
            np.hstack([lower, roots.lower]),
            np.hstack([upper, roots.upper]),
            roots.unique_lower.copy(),
            roots.unique_upper.copy(),
        ),
        Pieces(*pieces, free),
        Regions(*regions, reason),
        np.pad(counts, (0, len(Count) - len(counts))),
    )


def _within(indices: np.ndarray, end: int) -> bool:
    return bool(((indices >= 0) & (indices < end)).all())


def _read_form(stored: Json, outputs: int) -> Form:
    kind = unpacked(stored, "kind", "uint8", None)
    operand = unpacked(stored, "operand", "uint32", None)
    nodes, terms = len(kind), len(operand)
    form = Form(
        unknowns=stored["unknowns"],
        kind=kind,
        start=unpacked(stored, "start", "int64", nodes + 1),
        operand=operand,
        coefficient=unpacked(stored, "coefficient", "float64", terms),
        slack=unpacked(stored, "slack", "float64", terms),
        constant=unpacked(stored, "constant", "float64", nodes, 2),
        bounds=unpacked(stored, "bounds", "float64", nodes, 2),
        required=unpacked(stored, "required", "float64", nodes, 2),
        equations=unpacked(stored, "equations", "int64", None),
        outputs=unpacked(stored, "outputs", "int64", outputs),
        leading=unpacked(stored, "leading", "int64", None),
    )
    _check_structure(form)
    _check_numbers(form)
    return form


def _check_structure(form: Form) -> None:
    kind, nodes = form.kind, len(form.kind)
    require(type(form.unknowns) is int and 0 < form.unknowns <= nodes, "'unknowns' is out of range")
    require(np.isin(kind, list(Kind)).all(), "a node is of an unknown kind")
    is_unknown = np.arange(nodes) < form.unknowns
    require(((kind == Kind.UNKNOWN) == is_unknown).all(), "the unknowns are not the first nodes")
    require(_within(form.start, len(form.operand) + 1), "'start' is out of range")
    lengths = np.diff(form.start)
    spans_all = form.start[0] == 0 and form.start[-1] == len(form.operand)
    require(spans_all and (lengths >= 0).all(), "'start' is out of order")
    arguments = np.select([is_unknown, kind == Kind.AFFINE, kind < FIRST_UNARY], [0, lengths, 2], 1)
    require((lengths == arguments).all(), "a node has the wrong number of arguments")
    require((form.operand < np.repeat(np.arange(nodes), lengths)).all(), "a node uses a later one")
    for name in ("equations", "outputs", "leading"):
        require(_within(getattr(form, name), nodes), f"'{name}' names a node that is not there")
    require((kind[form.leading] == Kind.AFFINE).all(), "'leading' names a node that is not affine")


def _check_numbers(form: Form) -> None:
    require((form.slack >= 0).all(), "a coefficient has a negative slack")
    require((form.constant[:, 0] <= form.constant[:, 1]).all(), "a constant is an empty interval")
    for pairs in (form.constant, form.bounds):
        require((pairs != (np.inf, -np.inf)).all(), "an interval lies beyond all numbers")
    lower, upper = form.constant[form.kind == Kind.INTEGER_POWER].T
    whole = (lower == upper) & (lower == np.round(lower)) & (abs(lower) <= 2.0**53)
    require(whole.all(), "an integer power has another exponent")
