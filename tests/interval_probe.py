"""Every interval operation behind one kernel, so that the tests compile once, and hard floats."""

import math
import os

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.interval import arithmetic as ar
from rootfence.interval import exponential as ex
from rootfence.interval import hyperbolic as hy
from rootfence.interval import inverse_trigonometric as it
from rootfence.interval import powers as pw
from rootfence.interval import rounding as ro
from rootfence.interval import trigonometric as tr
from rootfence.interval.arithmetic import Interval

# ROOTFENCE_EFFORT multiplies the number of random samples.
SAMPLES = int(300 * float(os.environ.get("ROOTFENCE_EFFORT", "1")))
NAMES = (
    *("exp", "expm1", "log", "log1p", "logistic", "logit", "softplus", "softplus_inverse"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "sin", "cos", "tan"),
    *("asin", "acos", "atan", "atan2", "sin_preimage", "cos_preimage", "tan_preimage"),
    *("integer_power", "integer_power_preimage", "nth_root", "real_power"),
    *("add", "sub", "mul", "div", "square", "sqrt", "absolute", "other_factor", "scale", "ball"),
    *("neighbours", "midpoint_and_radius", "roundoff", "float_exponentials", "float_logarithms"),
)


@kernel
def _all_results(a, b, c, n):
    centre = ar.midpoint(a)
    tame, positive = min(max(a.lo, -700.0), 700.0), min(max(a.lo, ro.SMALLEST), ro.LARGEST)
    return (
        ex.exp(a), ex.expm1(a), ex.log(a), ex.log1p(a),
        ex.logistic(a), ex.logit(a), ex.softplus(a), ex.softplus_inverse(a),
        hy.sinh(a), hy.cosh(a), hy.tanh(a), hy.asinh(a), hy.acosh(a), hy.atanh(a),
        tr.sin(a), tr.cos(a), tr.tan(a), it.asin(a), it.acos(a), it.atan(a), it.atan2(a, b),
        tr.sin_preimage(a, b), tr.cos_preimage(a, b), tr.tan_preimage(a, b),
        pw.integer_power(a, n), pw.integer_power_preimage(a, n, b),
        pw.nth_root(a, max(1, n)), pw.real_power(a, b),
        ar.add(a, b), ar.sub(a, b), ar.mul(a, b), ar.div(a, b), ar.square(a), ar.sqrt(a),
        ar.absolute(a), ar.other_factor(a, b, c), ar.scale(centre, b), ar.ball(a.lo, b.hi),
        Interval(ro.next_down(a.lo), ro.next_up(a.lo)),
        Interval(centre, ar.radius_about(a, centre)),
        Interval(ro.sum_roundoff(n), ro.grown(a.lo, n)),
        Interval(ex.float_exp(tame), ex.float_expm1(tame)),
        Interval(ex.float_log(positive), ex.float_log1p(a.lo)),
    )  # fmt: skip


@kernel
def _probe(rows, n, column, out):
    for row in range(len(rows)):
        a, b = Interval(rows[row, 0], rows[row, 1]), Interval(rows[row, 2], rows[row, 3])
        found = _all_results(a, b, Interval(rows[row, 4], rows[row, 5]), n)[column]
        out[row, 0], out[row, 1] = found.lo, found.hi


def probe(name, a, b=ar.REALS, c=ar.REALS, n=1):
    """The operation on each (lo, hi) row of its operands, as a list of (lo, hi)."""
    operands = np.broadcast_arrays(*(np.atleast_2d(np.array(x, float)) for x in (a, b, c)))
    out = np.empty((len(operands[0]), 2))
    _probe(np.ascontiguousarray(np.hstack(operands)), n, NAMES.index(name), out)
    assert name.startswith("float") or not np.isnan(out).any(), name
    return [Interval(*row) for row in out.tolist()]


def points(values):
    return np.column_stack([values, values])


def hard_floats(seed, count=SAMPLES):
    """Finite floats of every size, and those on either side of each function's seams."""
    rng = np.random.default_rng(seed)
    seams = np.array(
        [
            *(0.0, 0.17, 0.29, 0.3, 0.34, 0.4, 0.5, 0.55, 0.72, 1.0, 1.4, 2.0, 3.4, 20.0, 40.0),
            *(700.0, 708.3964, 709.782712893384, 710.4758600739439, 745.1332191019411, 746.0, 1e17),
            *np.ldexp(1.0, [-1074, -1022, -1000, -960, -900, -54, -27, 28, 40, 53, 900, 1023]),
            *(math.sqrt(0.5), math.sqrt(2), math.sqrt(2) - 1, ro.LARGEST),
            *(k * math.log(2) / 4 for k in (1, 2, 3, 4, 6, 214)),
            *(k * math.pi / 4 for k in (1, 2, 3, 4, 6, 8, 58, 2**30 + 1)),
        ]
    )
    with np.errstate(over="ignore"):
        near = [seams, np.nextafter(seams, 0), np.nextafter(seams, ro.LARGEST)]
        nudges = rng.choice([-1, 1], count) * 10 ** rng.uniform(-16, -1, count)
        sizes = np.concatenate(
            [
                rng.choice(seams, count) * (1 + nudges),
                np.ldexp(rng.uniform(1, 2, count), rng.integers(-1074, 1023, count)),
                10 ** rng.uniform(-18, 13, count),
                rng.uniform(0, 1, count),
                rng.uniform(0, 1, count) * rng.choice([3, 45, 750], count),
            ]
        )
    sizes = np.minimum(sizes, ro.LARGEST)
    return np.concatenate([*near, *np.negative(near), sizes * rng.choice([-1, 1], len(sizes))])


def hard_intervals(seed, count=SAMPLES):
    """Intervals, narrow, wide and unbounded, and a finite member of each."""
    rng = np.random.default_rng(seed)
    pool = np.concatenate([hard_floats(seed), rng.integers(-3, 4, SAMPLES)])
    members = rng.choice(pool, count)
    reach = np.abs(rng.choice(pool, (2, count))) * rng.choice([0, 0, 1, 1], (2, count))
    reach[rng.random((2, count)) < 0.1] = np.inf
    with np.errstate(over="ignore"):
        return np.column_stack([members - reach[0], members + reach[1]]), members.tolist()
