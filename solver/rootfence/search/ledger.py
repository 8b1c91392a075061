"""Who holds which boxes. Frontier, loans and findings are a full checkpoint at every moment."""

import itertools
from collections import Counter
from typing import NamedTuple

import numpy as np

from rootfence.search.boxes import SHARE, abandoned
from rootfence.search.findings import Findings, joined
from rootfence.search.settings import Settings
from rootfence.search.settle import settle
from rootfence.system.form import Lifted

STRIKES = 3
"""A box is given up once this many workers have died on it alone."""
_PROBATION_LOANS = 256
_LOAN_BYTES = 48_000  # a larger message costs Ray several times as much
_LEAST_LOAN_ROWS = 24
_LEAST_UNSETTLED_ROWS = 2_000


class State(NamedTuple):
    """Every solution lies in one of these boxes or findings."""

    boxes: np.ndarray
    findings: Findings


class Loan(NamedTuple):
    number: int
    boxes: np.ndarray
    suspect: bool
    """One box from a dead worker's loan, to be advanced by a single step."""


def _row_count(findings: Findings) -> int:
    return len(findings.roots.lower) + len(findings.pieces.lower) + len(findings.regions.lower)


class Hoard:
    """Findings that pile up. They are settled whenever they have doubled, which bounds memory."""

    def __init__(self, findings: Findings, settings: Settings) -> None:
        self.counts = findings.counts
        self._settings = settings
        self._parts = [findings]
        self._settled_rows, self._new_rows = 0, _row_count(findings)

    def add(self, findings: Findings) -> None:
        self.counts = self.counts + findings.counts
        if rows := _row_count(findings):
            self._parts.append(findings)
            self._new_rows += rows
            if self._new_rows > max(_LEAST_UNSETTLED_ROWS, self._settled_rows):
                self.settle()

    def settle(self) -> None:
        if self._new_rows:
            self._parts = [settle(self.findings(), self._settings)]
            self._settled_rows, self._new_rows = _row_count(self._parts[0]), 0

    def findings(self) -> Findings:
        return joined(self._parts)._replace(counts=self.counts)

    @property
    def settled_roots(self) -> int:
        return len(self._parts[0].roots.lower)


class Ledger:
    """The frontier is a pile of stacks of boxes. Each is searched depth first, and the top of the
    pile is lent first, so the frontier grows with the tree's depth and not with its size."""

    def __init__(self, lifted: Lifted, settings: Settings, state: State) -> None:
        self.found = Hoard(state.findings, settings)
        self._lifted = lifted
        self._no_boxes = state.boxes[:0]
        self._stacks = [state.boxes] if len(state.boxes) else []
        self._loans: dict[int, Loan] = {}
        self._numbers = itertools.count()
        self._suspects: list[np.ndarray] = []
        self._probation_loans = 0
        self._strikes: Counter[bytes] = Counter()

    @property
    def finished(self) -> bool:
        return not (self._stacks or self._loans or self._suspects)

    def pending(self) -> np.ndarray:
        lent = (loan.boxes for loan in self._loans.values())
        return np.concatenate([self._no_boxes, *self._stacks, *self._suspects, *lent])

    def state(self) -> State:
        return State(self.pending(), self.found.findings())

    def divide(self, wanted: int) -> int:
        """Split the frontier into at least `wanted` stacks if it can be; how many there are."""
        while len(self._stacks) < wanted:
            shares = [stack[:, SHARE].sum() if len(stack) > 1 else -1.0 for stack in self._stacks]
            if max(shares, default=-1.0) < 0:
                break
            largest = shares.index(max(shares))
            stack = self._stacks[largest]
            # Dealt alternately, both halves get shallow boxes, which hold most of the work.
            self._stacks[largest : largest + 1] = stack[::2], stack[1::2]
        return len(self._stacks)

    def lend(self) -> Loan | None:
        if not self._stacks:
            return None
        stack = self._stacks.pop()
        rows = max(_LEAST_LOAN_ROWS, _LOAN_BYTES // stack[0].nbytes)
        if len(stack) > rows:
            self._stacks.append(stack[:-rows])
        return self._open(stack[-rows:], suspect=False)

    def lend_suspect(self) -> Loan | None:
        """Retrace a dead worker's steps one box at a time, to learn which box is to blame."""
        if not self._suspects:
            return None
        if self._probation_loans == 0:
            self._stacks.append(np.concatenate(self._suspects))
            self._suspects = []
            return None
        self._probation_loans -= 1
        return self._open(self._suspects.pop(), suspect=True)

    def take_in(self, loan: Loan, findings: Findings, left: np.ndarray) -> None:
        """End a loan with its answer. The answer to a loan that has ended already is dropped."""
        if self._loans.pop(loan.number, None) is None:
            return
        if loan.suspect:
            self._suspects.extend(left[:, np.newaxis])
        elif len(left):
            self._stacks.append(left)
        self.found.add(findings)

    def recall(self, loan: Loan, *, blamed: bool = False) -> None:
        """End a loan without an answer. It is `blamed` if its worker died while at it."""
        if self._loans.pop(loan.number, None) is None:
            return
        if blamed:
            self._probation_loans = _PROBATION_LOANS
        if blamed and loan.suspect:
            self._strikes[loan.boxes.tobytes()] += 1
            if self._strikes[loan.boxes.tobytes()] >= STRIKES:
                self.found.add(abandoned(self._lifted, loan.boxes))
                return
        if blamed or loan.suspect:
            self._suspects.extend(loan.boxes[:, np.newaxis])
        else:
            self._stacks.append(loan.boxes)

    def _open(self, boxes: np.ndarray, *, suspect: bool) -> Loan:
        loan = Loan(next(self._numbers), boxes.copy(), suspect)
        self._loans[loan.number] = loan
        return loan
