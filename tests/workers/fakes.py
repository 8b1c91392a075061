"""A search with a known answer and no kernels: a lopsided tree over [0, 1) with planted roots."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rootfence.search.errands import Leg
from rootfence.search.findings import Count, Roots, no_findings

ROOTS = np.sort(np.random.default_rng(5).random(40))
CUT = 0.3


def roots_at(points):
    unknown = np.asarray(points, float).reshape(-1, 1)
    shown = np.hstack([unknown, unknown])
    return Roots(shown, shown, unknown - 1e-12, unknown + 1e-12)


@dataclass
class Tree:
    """Its own searcher factory. A box is its width (which is its share) and its left end."""

    share_column: int
    leaf_width: float = 2e-3
    box_seconds: float = 0.0
    poison: float | None = None
    """The leaf that holds this point kills its process."""
    trap: Path | None = None
    """The first process to reach the middle of the tree takes this file, and gets `trap_signal`."""
    trap_signal: int = signal.SIGKILL
    stopped = False

    def __call__(self):
        return Tree(**vars(self))

    def rows(self, spans):
        boxes = np.zeros((len(spans), self.share_column + 2))
        boxes[:, self.share_column :] = np.reshape(spans, (-1, 2))
        return boxes

    def spans(self, boxes):
        return [tuple(row) for row in boxes[:, self.share_column :].tolist()]

    def size(self, width=1.0):
        if width <= self.leaf_width:
            return 1
        return 1 + self.size(width * CUT) + self.size(width - width * CUT)

    def stop(self):
        self.stopped = True

    def advance(self, boxes, seconds, stop_at):
        stack, points, searched = self.spans(boxes), [], 0
        end = time.clock_gettime(time.CLOCK_MONOTONIC) + seconds
        while stack and self._spend(stop_at):
            width, left = stack.pop()
            searched += 1
            if width > self.leaf_width:
                stack += [(width * CUT, left), (width - width * CUT, left + width * CUT)]
            else:
                self._misbehave(left, left + width)
                points += ROOTS[(left <= ROOTS) & (left + width > ROOTS)].tolist()
            if time.clock_gettime(time.CLOCK_MONOTONIC) >= end:
                break
        findings = no_findings(1, 1)._replace(roots=roots_at(points))
        findings.counts[Count.BOXES] = searched
        return findings, self.rows(stack)

    def _spend(self, stop_at):
        done_at = time.clock_gettime(time.CLOCK_MONOTONIC) + self.box_seconds
        while (now := time.clock_gettime(time.CLOCK_MONOTONIC)) < stop_at and not self.stopped:
            if now >= done_at:
                return True
            time.sleep(min(0.01, done_at - now))
        return False

    def _misbehave(self, left, right):
        if self.poison is not None and left <= self.poison < right:
            os.kill(os.getpid(), signal.SIGKILL)
        if self.trap is not None and left <= 0.5 < right and self.trap.exists():
            self.trap.unlink()
            os.kill(os.getpid(), self.trap_signal)


@dataclass(frozen=True)
class Walk:
    """An errand that proves the roots one by one, from the given one down."""

    index: int

    def advance(self, seconds, stop_at):
        time.sleep(min(seconds, 0.02))
        rest = Walk(self.index - 1) if self.index else None
        return Leg(roots_at(ROOTS[self.index]), rest, os.getpid())


class Walks:
    shared = None

    def __init__(self, count, *, share=0.1, finish=False):
        self.count, self.finish, self._share = count, finish, share
        self.notes = []

    def share(self, progress):
        return self._share

    def start(self):
        if self.count:
            self.count -= 1
            return Walk(len(ROOTS) - 1)

    def take_in(self, leg):
        self.notes.append(leg.note)


def square_here(number):
    if number is None:
        raise LookupError("no number")
    return number * number, os.getpid()
