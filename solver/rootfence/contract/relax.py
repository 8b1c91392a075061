"""The linear relaxation: on the current box, replace each atom by a band about a plane.

The affine forms that result hold at every solution in the box, though not at its other points.
"""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.contract.affine import (
    AffineForms,
    Plane,
    form_range,
    set_affine,
    set_atom,
    set_unknown,
)
from rootfence.interval.arithmetic import (
    Interval,
    intersect,
    is_empty,
    magnitude,
    midpoint,
    point,
    radius_about,
)
from rootfence.interval.rounding import INF, UNDERFLOW, UNIT_ROUNDOFF, grown, sum_roundoff
from rootfence.system.atoms.band import Line, atom_band
from rootfence.system.atoms.binary import binary_is_regular, binary_partials, binary_range
from rootfence.system.evaluate import arguments_of, atom_of, interval_at, kind_of, set_interval
from rootfence.system.form import Form
from rootfence.system.kinds import FIRST_UNARY, Kind

CUTS = 4  # of each atom: two from above, then two from below
_LEAST_NOISE = 1e-200  # below this, underflow would matter to a cut
_WIDEST_BAND = 1e280  # beyond this, the atom's own range is used


class Relaxation(NamedTuple):
    # Each node's range, when it was relaxed, lay within middle +- radius.
    middle: np.ndarray
    radius: np.ndarray
    # (noise generators, CUTS, 3): with (p, q, limit) a cut, e the generator, and the atom's
    # arguments measured from their middles, +-e + p * first + q * last <= limit.
    cuts: np.ndarray
    curvature: np.ndarray  # each atom's noise, or 0 if rounding and uncertainty outweigh that


def new_relaxation(forms: AffineForms) -> Relaxation:
    middle, radius, curvature = np.zeros((3, len(forms.centre)))
    cuts = np.zeros((forms.row.shape[1] - forms.first_noise + 1, CUTS, 3))
    return Relaxation(middle, radius, cuts, curvature)


@inlined
def cut_sign(cut: int) -> float:
    return 1.0 if cut < CUTS // 2 else -1.0


@kernel
def _set_line_cut(
    cut: np.ndarray, sign: float, line: Line, band: Line, noise: float, t: Interval
) -> None:
    """Subtract the band's middle line from `sign * atom <= sign * line`, and divide by the noise.

    The margin covers the six roundings, each relative to at most `size`.
    """
    tilt, middle = band.slope - line.slope, midpoint(t)
    size = abs(line.offset) + abs(band.offset) + 3.0 * abs(tilt) * magnitude(t)
    limit = sign * (line.offset - band.offset - tilt * middle) + sum_roundoff(8) * size + UNDERFLOW
    cut[0], cut[1], cut[2] = sign * tilt / noise, 0.0, limit / noise


@kernel
def _unary_plane(
    form: Form, forms: AffineForms, ranges: np.ndarray, node: int, cuts: np.ndarray, cut: bool
) -> Plane:
    first, _ = arguments_of(form, node)
    t = interval_at(ranges, first)
    band = atom_band(atom_of(form, node), t, cut)
    offset = midpoint(band.offset)
    noise = radius_about(band.offset, offset)
    if cut and _LEAST_NOISE < noise < INF:
        lines = (band.above_left, band.above_right, band.below_left, band.below_right)
        for k in range(CUTS):
            _set_line_cut(cuts[k], cut_sign(k), lines[k], Line(band.slope, offset), noise, t)
    linear = band.slope * forms.centre[first]
    return Plane(
        band.slope, 0.0, linear + offset, noise, sum_roundoff(0) * (abs(linear) + abs(offset))
    )


@kernel
def _binary_plane(
    form: Form, forms: AffineForms, ranges: np.ndarray, node: int, cuts: np.ndarray, cut: bool
) -> Plane:
    """The tangent plane at the middle. What a product adds to it is the product of the distances
    from the middle, whose convex hull McCormick's four cuts give."""
    first, last = arguments_of(form, node)
    kind, a, b = kind_of(form, node), interval_at(ranges, first), interval_at(ranges, last)
    middle_a, middle_b = midpoint(a), midpoint(b)
    radius_a, radius_b = radius_about(a, middle_a), radius_about(b, middle_b)
    if kind == Kind.PRODUCT:
        slope_a, slope_b, value = middle_b, middle_a, middle_a * middle_b
        noise = grown(radius_a * radius_b, 1)
        if cut and _LEAST_NOISE < noise < INF:
            for k in range(CUTS):
                way = 1.0 if k % 2 else -1.0
                cuts[k, 0], cuts[k, 1] = way / radius_a, -cut_sign(k) * way / radius_b
                cuts[k, 2] = 1.0 + sum_roundoff(32)
    elif binary_is_regular(kind, a, b):
        by_a, by_b = binary_partials(kind, a, b)
        at_middle = binary_range(kind, point(middle_a), point(middle_b))
        slope_a, slope_b, value = midpoint(by_a), midpoint(by_b), midpoint(at_middle)
        bend = radius_about(by_a, slope_a) * radius_a + radius_about(by_b, slope_b) * radius_b
        noise = grown(bend + radius_about(at_middle, value), 4)
    else:
        return Plane(0.0, 0.0, 0.0, INF, 0.0)
    shift_a = slope_a * (forms.centre[first] - middle_a)
    shift_b = slope_b * (forms.centre[last] - middle_b)
    size = abs(value) + abs(shift_a) + abs(shift_b)
    return Plane(slope_a, slope_b, value + shift_a + shift_b, noise, sum_roundoff(3) * size)


@kernel
def _relax_atom(
    form: Form, forms: AffineForms, relaxation: Relaxation, ranges: np.ndarray, node: int, cut: bool
) -> None:
    first, last = arguments_of(form, node)
    column = forms.column[node]
    cuts = relaxation.cuts[column - forms.first_noise if column >= 0 else -1]
    cut = cut and column >= 0
    cuts[0, 2] = cuts[1, 2] = cuts[2, 2] = cuts[3, 2] = INF
    if form.kind[node] >= FIRST_UNARY:
        plane = _unary_plane(form, forms, ranges, node, cuts, cut)
    else:
        plane = _binary_plane(form, forms, ranges, node, cuts, cut)
    known = interval_at(ranges, node)
    blur = abs(plane.first_slope) * forms.error[first] + abs(plane.last_slope) * forms.error[last]
    rounding = 4.0 * plane.error + 8.0 * UNIT_ROUNDOFF * magnitude(known) + 4.0 * UNDERFLOW
    faint = plane.noise <= rounding + (0.01 * blur if blur < INF else 0.0) and plane.noise < INF
    relaxation.curvature[node] = 0.0 if faint else plane.noise if plane.noise < INF else INF
    if not plane.noise + blur + plane.error < _WIDEST_BAND:
        plane = Plane(0.0, 0.0, midpoint(known), radius_about(known, midpoint(known)), 0.0)
        cuts[0, 2] = cuts[1, 2] = cuts[2, 2] = cuts[3, 2] = INF
    set_atom(form, forms, node, plane)


@kernel
def relax(
    form: Form, forms: AffineForms, relaxation: Relaxation, ranges: np.ndarray, cut: bool
) -> bool:
    """Fill in the forms, with the cuts if asked, and narrow each range to that of its form.

    False if the box is empty.
    """
    for node in range(len(form.kind)):
        known = interval_at(ranges, node)
        if node >= form.unknowns:
            if form.kind[node] == Kind.AFFINE:
                set_affine(form, forms, node, False)
            else:
                _relax_atom(form, forms, relaxation, ranges, node, cut)
            known = intersect(known, form_range(forms, node))
            if is_empty(known):
                return False
            set_interval(ranges, node, known)
        middle = midpoint(known)
        relaxation.middle[node], relaxation.radius[node] = middle, radius_about(known, middle)
        if node < form.unknowns:
            set_unknown(forms, node, middle, relaxation.radius[node])
    return True
