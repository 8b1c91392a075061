"""Count the unstable eigenvalues of J = D + G (U V' + E) in time linear in its size.

D and G are diagonal, U and V are narrow, and E is small. Without E,

    det(z - J) = det(z - D) det(I - V' (z - D)^-1 G U).

Expanding (z - D)^-1 about a centre c, to m terms in powers of (D - c) / (z - c), turns the second
factor into the characteristic polynomial of a small block companion matrix, over (z - c)^(m r).
On the boundary the rest of the series, and the effect of E, are bounded changes to that matrix.
If it has one count for all such changes, the argument principle gives the count of J. When D is
a multiple of I, one term is exact, and the small matrix is c + V' G U.
"""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.machine import clock
from rootfence.interval.matrices import Ball
from rootfence.interval.rounding import INF
from rootfence.prove.lyapunov import UNKNOWN
from rootfence.prove.stability import ROOM, clearance, count_unstable, scaled_rows

_TERMS = (1, 3, 8, 24, 64)
_LARGEST_COMPANION = 400


class LowRank(NamedTuple):
    U: np.ndarray
    V: np.ndarray
    remainder: np.ndarray  # bounds the sums of |E| along its rows


def count_low_rank(
    diagonal: Ball, gain: Ball, weights: LowRank, continuous: bool, stop_at: float = INF
) -> np.ndarray:
    """The count for each row of `diagonal` and `gain`, which are those of D and G; or `UNKNOWN`."""
    counts, (size, rank) = np.full(len(gain.mid), UNKNOWN), weights.U.shape
    with np.errstate(all="ignore"):
        for terms in _TERMS:
            (left,) = np.nonzero(counts == UNKNOWN)
            too_large = terms > 1 and terms * rank > min(size // 2, _LARGEST_COMPANION)
            if not len(left) or too_large or clock() >= stop_at:
                break
            counts[left] = _count(diagonal[left], gain[left], weights, terms, continuous, stop_at)
    return counts


def _count(
    diagonal: Ball, gain: Ball, weights: LowRank, terms: int, continuous: bool, stop_at: float
) -> np.ndarray:
    U, V, _ = weights
    rank = U.shape[1]
    distance, beyond = clearance(diagonal.mid, continuous)
    distance = (distance - diagonal.radius) / ROOM
    centre = _centre(diagonal.mid, abs(gain.mid) * abs(U).sum(1) * abs(V).sum(1), terms)
    centre_distance, centre_beyond = clearance(centre, continuous)
    offset = diagonal - Ball(centre)
    nearness = Ball(1 / distance * ROOM + 2.0**-1000)  # bounds |z - D|^-1 on the boundary
    # Scaling the blocks by powers of the centre's distance keeps the small matrix balanced.
    ratio, share = offset / Ball(centre_distance), gain
    mid = np.zeros((len(centre), terms * rank, terms * rank))
    radius = np.zeros_like(mid)
    for term in range(terms):
        moment = sandwich(V, share, U)
        if term == 0:
            moment = moment + Ball(centre[:, :, None] * np.eye(rank))
            moment = moment + Ball(0.0, _effect_of_remainder(weights, gain, offset, nearness))
        if term < terms - 1:
            share = share * ratio
        else:
            tail = sandwich(abs(V), Ball((share * offset * nearness).magnitude()), abs(U))
            moment = moment + Ball(0.0, tail.magnitude())
        block = np.s_[:, :rank, term * rank : (term + 1) * rank]
        mid[block], radius[block] = moment.mid, moment.radius
    lower = np.arange(rank, terms * rank)
    mid[:, lower, lower], mid[:, lower, lower - rank] = centre, centre_distance
    small = count_unstable(Ball(mid, radius), continuous, stop_at)
    valid = (small != UNKNOWN) & (distance > 0).all(axis=1) & (centre_distance[:, 0] > 0)
    return np.where(valid, beyond.sum(axis=1) + small - terms * rank * centre_beyond[:, 0], UNKNOWN)


def _centre(diagonal: np.ndarray, influence: np.ndarray, terms: int) -> np.ndarray:
    """The mean for few terms; for more, the middle of the range, where the series converges."""
    if terms <= 3:
        influence = influence + 1e-300
        return np.average(diagonal, axis=1, weights=influence, keepdims=True)
    felt = influence >= 1e-12 * influence.max(axis=1, keepdims=True)
    least = diagonal.min(axis=1, keepdims=True, where=felt, initial=INF)
    return (least + diagonal.max(axis=1, keepdims=True, where=felt, initial=-INF)) / 2


def sandwich(left: np.ndarray, diagonals: Ball, right: np.ndarray) -> Ball:
    """Encloses left' diag(d) right for each row d."""
    return Ball(left.T) @ scaled_rows(diagonals, right)


def _effect_of_remainder(weights: LowRank, gain: Ball, offset: Ball, nearness: Ball) -> np.ndarray:
    """Bounds (z - c) V' ((z - D - G E)^-1 - (z - D)^-1) G U on the boundary.

    Let y = (z - c) (z - D)^-1 G u, and let q bound the row sums of |(z - D)^-1 G E|. If all of q
    is below 1, E moves entry i of y by at most q_i max|y| / (1 - max q).
    """
    U, V, remainder = weights
    if not remainder.any():
        return np.zeros((1, 1, 1))
    leakage = (gain * nearness * Ball(remainder)).magnitude()
    spare = np.maximum(1 - leakage.max(axis=1, keepdims=True), 0.0)
    response = (Ball(1.0) + Ball((offset * nearness).magnitude())) * gain / Ball(spare)
    largest = scaled_rows(response, U).magnitude().max(axis=1)
    felt = (Ball(leakage) @ Ball(abs(V))).magnitude()
    return (Ball(felt[:, :, None]) * Ball(largest[:, None])).magnitude()
