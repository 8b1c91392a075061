"""A stand-in for the searcher that sleeps through a recorded tree. It loads no kernels."""

import time
from dataclasses import dataclass

import numpy as np

from rootfence.search.findings import Count, Findings


@dataclass
class ReplayedTree:
    """Its own searcher factory. Node 0 is the root, and the children of a node are consecutive.

    To make a search long enough for many workers without changing the cost of a box, the whole
    tree hangs again under each leaf in `grafts`.
    """

    cost: list[float]
    share: list[float]
    children: list[range]
    nothing: Findings
    row_width: int
    """That of the real boxes, so that messages have their real size."""
    share_column: int
    grafts: frozenset[int] = frozenset()

    def __call__(self) -> "ReplayedTree":
        return self

    def stop(self) -> None:
        pass

    @property
    def _columns(self) -> list[int]:
        """Where a row has its node, and the leaf that it is grafted on (0 for none)."""
        return [column for column in range(3) if column != self.share_column][:2]

    def rows(self, stack: list[list[int]]) -> np.ndarray:
        boxes = np.zeros((len(stack), self.row_width))
        boxes[:, self._columns] = np.reshape(stack, (-1, 2))
        boxes[:, self.share_column] = [self.share[node] * self.share[leaf] for node, leaf in stack]
        return boxes

    def advance(
        self, boxes: np.ndarray, seconds: float, stop_at: float
    ) -> tuple[Findings, np.ndarray]:
        started = time.monotonic()
        stack = boxes[:, self._columns].astype(int).tolist()
        spent, counts = 0.0, self.nothing.counts.copy()
        searched = 0
        while stack and spent <= seconds:
            node, leaf = stack.pop()
            spent += self.cost[node]
            searched += 1
            if not leaf and node in self.grafts:
                stack.append([0, node])
            for child in self.children[node]:
                stack.append([child, leaf])
        counts[Count.BOXES] = searched
        left = self.rows(stack)
        time.sleep(max(0.0, started + spent - time.monotonic()))
        return self.nothing._replace(counts=counts), left
