from typing import NamedTuple

import numpy as np
import pytest

from rootfence.compiled import lanes
from rootfence.compiled.kernel import kernel
from rootfence.compiled.machine import clock, fma, lowest_set_bit, now
from rootfence.compiled.reference import reference


@kernel
def lanewise(rows, out):
    a, b = lanes.load(rows, (0, 0)), lanes.load(rows[1], 0)
    lanes.store(out, (0, 0), (a + b) * 2 - abs(a) / -b)
    lanes.store(out, (1, 0), lanes.multiply_add(a, b, lanes.spread(rows[0, 1])))
    lanes.store(out, (2, 0), lanes.smaller(a, b))
    lanes.store(out, (3, 0), lanes.larger(a, b))
    lanes.store(out, (4, 0), lanes.where((a < b) & ~(b >= 3) | (a == 1), a, 7))
    return lanes.mask_bits(a > b), lanes.total(b), lanes.least(b), lanes.greatest(b)


@pytest.mark.parametrize(
    ("dtype", "count"), [(np.float64, lanes.DOUBLES), (np.float32, lanes.SINGLES)]
)
def test_lanes_agree_with_numpy(dtype, count):
    rows = np.random.default_rng(0).choice([-5, -2, 1, 2, 3, 6], (2, count)).astype(dtype)
    rows[0, 0] = np.nan
    (a, b), out = rows, lanes.aligned_zeros((5, count), dtype)
    mask, *reductions = lanewise(rows, out)
    expected = [
        (a + b) * 2 - abs(a) / -b,
        a * b + a[1],
        np.fmin(a, b),
        np.fmax(a, b),
        np.where((a < b) & (b < 3) | (a == 1), a, 7),
    ]
    np.testing.assert_array_equal(out, expected)
    assert mask == sum(1 << lane for lane in np.flatnonzero(a > b))
    assert reductions == [b.sum(), b.min(), b.max()]


def test_padding_and_alignment():
    assert [lanes.padded(length) for length in (0, 1, 8, 9)] == [8, 8, 8, 16]
    assert all(lanes.aligned_zeros(n).ctypes.data % lanes.VECTOR_BYTES == 0 for n in range(1, 20))


class Scratch(NamedTuple):
    values: np.ndarray
    factor: float


@kernel
def fill(scratch):
    x = scratch.factor
    scratch.values[0], scratch.values[1] = fma(x, x, -1.0), x * x - 1.0
    scratch.values[2], scratch.values[3] = lowest_set_bit(40), now()


@kernel
def fill_by_reference(scratch):
    fill(reference(scratch))


def test_machine_operations_through_a_reference():
    scratch, before = Scratch(np.zeros(4), 1 + 2.0**-30), clock()
    fill_by_reference(scratch)
    fused, unfused, bit, moment = scratch.values
    assert (fused, unfused, bit) == (2.0**-29 + 2.0**-60, 2.0**-29, 3)
    assert before <= moment <= clock()
