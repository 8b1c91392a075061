"""Random forms whose nodes can be worked out exactly, in fractions."""

import math
from fractions import Fraction

import numpy as np

from rootfence.system.builder import FormBuilder
from rootfence.system.kinds import Kind

exact = np.vectorize(lambda x: Fraction(float(x)), otypes=[object])
_ATOMS = {
    Kind.PRODUCT: lambda a, b, _: a * b,
    Kind.MAX: lambda a, b, _: max(a, b),
    Kind.INTEGER_POWER: lambda a, _, power: a ** int(power),
    Kind.ABS: lambda a, *_: abs(a),
    Kind.RELU: lambda a, *_: max(a, 0),
}


def random_form(rng, unknowns, equations, atoms):
    """Each atom has a sum to itself. No node is bounded, not even an equation's."""
    builder = FormBuilder(unknowns)
    nodes, slack = list(range(unknowns)), rng.choice([0, 0, 0, 2.0**-50, 1e-9])

    def add_sum():
        operands = rng.choice(nodes, rng.integers(1, 8))
        weights = rng.normal(size=(1, len(operands)))
        constant = rng.choice([0.0, rng.normal()])
        return builder.affine(operands, weights, slack * abs(weights), (constant, constant))

    for kind in map(Kind, rng.choice(list(_ATOMS), atoms)):
        other = [rng.choice(nodes, 1)] if kind in (Kind.PRODUCT, Kind.MAX) else []
        power = rng.choice([2, 3]) if kind == Kind.INTEGER_POWER else 0
        nodes += builder.atoms(kind, add_sum(), *other, parameter=(power, power)).tolist()
    sums = np.array([add_sum()[0] for _ in range(equations)], np.int64)
    return builder.finish(builder.unknowns)._replace(equations=sums)


def true_coefficients(rng, form):
    return exact(form.coefficient) + exact(form.slack) * exact(rng.choice([-1, 1], len(form.slack)))


def node_values(form, coefficients, point):
    values = list(point)
    for node in range(form.unknowns, len(form.kind)):
        terms = slice(form.start[node], form.start[node + 1])
        operands, constant = [values[k] for k in form.operand[terms]], form.constant[node, 0]
        if form.kind[node] == Kind.AFFINE:
            values.append(Fraction(constant) + coefficients[terms] @ operands)
        else:
            values.append(_ATOMS[form.kind[node]](operands[0], operands[-1], constant))
    return np.array(values, object)


def random_ranges(rng, form):
    """From a single point, where rounding is all that there is, to a wide box."""
    ranges = np.full((len(form.kind), 2), (-math.inf, math.inf))
    centre = rng.normal(size=form.unknowns) * rng.choice([0, 1, 1, 1, 100])
    radius = rng.random(form.unknowns) * rng.choice([0, 1e-15, 1e-9, 1e-3, 1, 1])
    ranges[: form.unknowns] = np.column_stack([centre - radius, centre + radius])
    return ranges


def point_within(rng, lower, upper):
    """Mostly a corner, where bounds are attained."""
    return lower + (upper - lower) * exact(rng.choice([0, 1, 0, 1, rng.random()], len(lower)))


def nearest_floats(value):
    rounded = float(value)
    below = rounded if rounded <= value else math.nextafter(rounded, -math.inf)
    return below, rounded if rounded >= value else math.nextafter(rounded, math.inf)


def holds(ranges, values):
    return all(lo <= value <= hi for (lo, hi), value in zip(ranges.tolist(), values, strict=True))
