"""Proofs that every matrix in a set of Jacobians is regular, with enclosures of their inverses."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from rootfence.check.arithmetic import Arithmetic, Ball, determinant_sign, each, middles, vector


class NotRegularError(Exception):
    """The Jacobians are not proved to be defined and regular."""


class Inverse(Protocol):
    contraction: Ball
    """Below 1: about the relative error of `solve`."""

    def solve(self, residual: np.ndarray) -> np.ndarray:
        """Encloses J^-1 residual for every J of the set."""

    def sign(self) -> int:
        """The sign of the determinants, or 0 if it is not decided."""


def _largest(balls: np.ndarray) -> Ball:
    """An upper bound of all magnitudes. Unlike `max`, it cannot pass over an undefined ball."""
    if not all(ball.is_finite() for ball in balls):
        raise NotRegularError
    return max(ball.abs_upper() for ball in balls)


def _with_leak(
    estimate: np.ndarray, leak: np.ndarray, weights: np.ndarray | int, contraction: Ball
) -> np.ndarray:
    """Encloses x = estimate + E x, given |E| weights within `leak` and below contraction * weights.

    In the norm max |x / weights|, x is at most the estimate over 1 - contraction.
    """
    norm = _largest(estimate / weights) / (1 - contraction)
    return estimate + leak * type(norm)(0, norm.abs_upper())


class DenseInverse:
    """For any guess C and positive weights v: if |I - C J| v < v, then J is regular."""

    def __init__(self, jacobian: np.ndarray, arithmetic: Arithmetic) -> None:
        if jacobian.shape[0] != jacobian.shape[1]:
            raise NotRegularError
        self._jacobian = jacobian
        with np.errstate(all="ignore"):
            guess = arithmetic.guess_inverse(jacobian)
            self._guess = arithmetic.matrix(guess)
            defect = self._guess @ jacobian
            defect.flat[:: len(defect) + 1] -= 1
            defect = each(arithmetic.ball.abs_upper, defect)
            # Weights follow the unknowns' units, or the error of a large one swamps a tiny one.
            units = np.nan_to_num(abs(guess.astype(float)).sum(axis=1)).clip(1e-150, 1e150)
            self._weigh(defect, arithmetic.balls(units))
            if not self.contraction < 0.01:
                factors = _guessed_weights(defect.astype(float) * units / units[:, None])
                self._weigh(defect, arithmetic.balls(factors * units))
        if not self.contraction < 1:
            raise NotRegularError

    def _weigh(self, defect: np.ndarray, weights: np.ndarray) -> None:
        self._weights, self._leak = weights, defect @ weights
        self.contraction = _largest(self._leak / weights)

    def solve(self, residual: np.ndarray) -> np.ndarray:
        return _with_leak(self._guess @ residual, self._leak, self._weights, self.contraction)

    def sign(self) -> int:
        return determinant_sign(middles(self._jacobian))


def _guessed_weights(defect: np.ndarray) -> np.ndarray:
    """A positive v with defect v < rate * v, for a rate between the spectral radius and 1."""
    try:
        rate = math.sqrt(abs(np.linalg.eigvals(defect)).max() + 1e-12)
        weights = np.linalg.solve(np.eye(len(defect)) - defect / rate, np.ones(len(defect)))
    except np.linalg.LinAlgError:
        raise NotRegularError from None
    return np.fmax(weights, 1.0)


class SlopesInverse:
    """The inverses of I - W S, or with `rate` of I - S W, for diagonal matrices S of slopes.

    W is multiplied by the guessed inverse before S comes in, so that each slope varies as one
    number and not entry by entry. That is far sharper at a kink and when W is stiff.
    """

    def __init__(
        self, W: np.ndarray, slopes: np.ndarray, rate: bool, arithmetic: Arithmetic
    ) -> None:
        self._W, self._slopes, self._rate = arithmetic.matrix(W), slopes, rate
        self._middle = np.eye(len(W)) - W * middles(slopes)
        guess = arithmetic.guess_inverse(self._middle)
        self._guess = arithmetic.matrix(guess)
        self._rest = DenseInverse(guess - (self._guess @ W) * slopes, arithmetic)
        self.contraction = self._rest.contraction

    def solve(self, residual: np.ndarray) -> np.ndarray:
        if not self._rate:
            return self._rest.solve(self._guess @ residual)
        return residual + self._slopes * self._rest.solve(self._guess @ (self._W @ residual))

    def sign(self) -> int:
        return determinant_sign(self._middle)


class Factors(NamedTuple):
    """W = U V' + diag(d) + R, where `rest` bounds the sums of |R| along rows."""

    U: np.ndarray
    V: np.ndarray
    d: np.ndarray
    rest: np.ndarray


class LowRankInverse:
    """The inverses of I - diag(left) W diag(right), by Woodbury's identity.

    With A the inverse for R = 0, x = A residual + A diag(left) R diag(right) x.
    """

    def __init__(
        self, factors: Factors, left: np.ndarray, right: np.ndarray, arithmetic: Arithmetic
    ) -> None:
        self._pivots = 1 - left * right * factors.d
        columns = factors.U * (left / self._pivots)[:, None]
        self._columns = arithmetic.matrix(columns)
        self._rows = arithmetic.matrix((factors.V * right[:, None]).T)
        core = arithmetic.identity(factors.U.shape[1]) - self._rows @ columns
        self._core = DenseInverse(core, arithmetic)
        spill = left * factors.rest * arithmetic.ball(0, _largest(right))
        self._leak = self._without_rest(spill)
        self._rest_contraction = _largest(self._leak)
        if not self._rest_contraction < 1:
            raise NotRegularError
        self.contraction = max(self._rest_contraction, self._core.contraction)

    def _without_rest(self, residual: np.ndarray) -> np.ndarray:
        scaled = residual / self._pivots
        return scaled + self._columns @ self._core.solve(self._rows @ scaled)

    def solve(self, residual: np.ndarray) -> np.ndarray:
        return _with_leak(self._without_rest(residual), self._leak, 1, self._rest_contraction)

    def sign(self) -> int:
        return self._core.sign() * (-1) ** sum(pivot < 0 for pivot in self._pivots)


def factored(W: np.ndarray, arithmetic: Arithmetic, most_rank: int) -> Factors | None:
    """Split off W's leading singular directions, if they stand out, and a diagonal.

    The factors are guesses, by subspace iteration. What they leave of W is bounded rigorously.
    """
    U, sizes, _ = np.linalg.svd(W)
    U, d = U[:, sizes > max(2 * sizes[most_rank], 1e-9 * sizes[0])], np.zeros(len(W))
    if not U.size:
        return None
    for _ in range(20):
        coupling = W - np.diag(d)
        U = np.linalg.qr(coupling @ (coupling.T @ U / sizes[0])).Q
        V = coupling.T @ U
        d = W.diagonal() - (U * V).sum(axis=1)
    leading, rest = arithmetic.matrix(V), []
    for neuron, row in enumerate(W):
        excess = leading @ U[neuron] - row
        excess[neuron] += float(d[neuron])
        rest.append(sum(map(abs, excess)))
    return Factors(U, V, d, vector(rest))
