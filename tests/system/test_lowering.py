"""Lowering against a naive evaluation of what the user wrote, both in Arb."""

import math
import operator
import random
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx, fmpq

from rootfence.errors import InputError
from rootfence.system import functions as fn
from rootfence.system.arrays import vector
from rootfence.system.expression import constant, interval, pi, variable
from rootfence.system.graph import FUNCTIONS
from rootfence.system.kinds import Kind
from rootfence.system.system import System

x, y, z = (variable(name) for name in "xyz")
UNDEFINED = arb("nan")


def apply(name, a, b=None):
    if name == "pow":
        return a ** int(b.unique_fmpz()) if b.is_exact() and b.is_integer() else a**b
    if name == "atan2" and a.is_zero() and b.is_zero():
        return UNDEFINED
    name = {"div": "truediv", "sign": "sgn"}.get(name, name)
    return getattr(operator if hasattr(operator, name) else arb, name)(
        *[a, b][: 1 + (b is not None)]
    )


def written_values(record, point):
    values, varies = [], []
    for name, *parts in record["nodes"]:
        if name in ("number", "variable", "pi"):
            varies.append(name == "variable")
            number = arb(fmpq(parts[0])) if name == "number" else arb.pi()
            values.append(arb(point[parts[0]]) if varies[-1] else number)
            continue
        arguments = [values[part] for part in parts]
        varies.append(any(varies[part] for part in parts))
        if name == "pow" and varies[parts[1]]:
            values.append((arguments[1] * arguments[0].log()).exp())
        else:
            values.append(apply(name, *arguments))
    return values


def lifted_values(form, point):
    values = list(map(arb, point))
    for node in range(form.unknowns, len(form.kind)):
        at = slice(form.start[node], form.start[node + 1])
        assert all(form.operand[at] < node)
        operands = [values[operand] for operand in form.operand[at]]
        lower, upper = map(arb, form.constant[node])
        number = lower if lower == upper else lower.union(upper)
        name = Kind(form.kind[node]).name.lower()
        if name == "affine":
            assert len(set(form.operand[at])) == len(operands)
            weights = map(arb, form.coefficient[at], form.slack[at])
            values.append(number + sum(map(operator.mul, weights, operands)))
        elif name == "relu":
            values.append(apply("max", operands[0], arb(0)))
        elif name.endswith("power"):
            values.append(apply("pow", operands[0], number))
        else:
            values.append(apply("mul" if name == "product" else name, *operands))
    return values


def random_expression(generator, numbers, functions):
    pool = [x, y, z, *map(constant, generator.sample(numbers, 3))]
    binary = [operator.add, operator.sub, operator.mul] * 3 + [operator.truediv]
    for _ in range(generator.randint(2, 14)):
        a, b = generator.choice(pool[-4:]), generator.choice(pool)
        choice = generator.random()
        if choice < 0.7:
            pool.append(generator.choice(binary)(*generator.sample([a, b], 2)))
        elif choice < 0.85:
            pool.append(a ** generator.choice([-2, -1, 0, 1, 2, 2, 3]))
        else:
            pool.append(generator.choice(functions)(a, b))
    return pool[-1]


def compare(expression, point, unknowns=(x, y, z)):
    """Whether the user's expression and the form are defined, and their values."""
    system = System([expression], variables=unknowns)
    record, form = system.record(), system.lift().form
    with ctx.workprec(400):
        written, lifted = written_values(record, point), lifted_values(form, point)
    defined = [all(value.is_finite() for value in values) for values in (written, lifted)]
    if any(
        value.rad() > 0 and value.contains_integer()
        for value in written + lifted
        if value.is_finite()
    ):
        defined = None  # Arb cannot tell which side of a pole or of an edge this is on.
    value = lifted[form.equations[0]] if form.equations.size else arb(0)
    return defined, written[record["constraints"][0][0]], value


def unary(name):
    return lambda a, _: getattr(fn, name)(a)


def test_the_form_encloses_the_value_that_was_written():
    generator = random.Random(1)
    numbers = [1, -1, 2, 6, "0.1", "-0.7", "1/3", 0.3, pi, 2**53 + 1]
    functions = [*map(unary, FUNCTIONS), fn.min, fn.max, fn.atan2, lambda a, _: a**x]
    functions += [lambda a, _: a**0.5, lambda a, _: a ** constant("-2/3"), lambda a, _: -a]
    compared = tight = 0
    for _ in range(4000):
        point = [generator.uniform(-1, 2) for _ in range(3)]
        try:
            expression = random_expression(generator, numbers, functions)
            defined, written, lifted = compare(expression, point)
        except InputError as error:
            assert "too large" in str(error)
            continue
        if defined == [True, True]:
            assert lifted.overlaps(written), (expression, point)
            compared += 1
            tight += lifted.rad() < 1e-11 * (1 + abs(written))
    assert compared > 3000 and tight > 0.97 * compared


def test_the_form_is_defined_exactly_where_the_expression_is():
    generator = random.Random(2)
    functions = [unary("sqrt"), unary("log"), unary("abs"), unary("atanh"), fn.min, fn.atan2]
    undefined = 0
    for _ in range(4000):
        expression = random_expression(generator, [0, 1, -1, 2, 0.5], functions)
        point = [generator.choice([-2.0, -1.0, 0.0, 0.0, 1.0, 2.0]) for _ in range(3)]
        defined, _, _ = compare(expression, point)
        assert defined is None or defined[0] == defined[1], (expression, point)
        undefined += defined == [False, False]
    assert undefined > 500


@pytest.mark.parametrize(
    "expression",
    [
        x / x,
        x**2 / x,
        (1 / x) ** -1,
        (1 / x) ** 0,
        0 / x,
        0 * fn.log(x),
        fn.sqrt(x - 1) ** 2,
        fn.log(x) - fn.log(x),
        y / (y - y),
        0 * fn.sqrt(-pi),
        constant(1) / 0,
        x**y,
    ],
)
def test_no_undefined_point_is_simplified_away(expression):
    assert compare(expression + z, [0.0, 1.0, 1.0])[0] == [False, False]


def count(kind, *constraints):
    return np.count_nonzero(System(constraints).lift().form.kind == kind)


def test_equal_subexpressions_are_one_node():
    assert count(Kind.PRODUCT, 2 * x * y - 1, y * x * 3 - z) == 1
    assert count(Kind.PRODUCT, (x - y) * z - 1, z * (2 * y - 2 * x) - x) == 1
    assert count(Kind.INTEGER_POWER, (x - y) ** 2 - 1, (y - x) * (x - y) - z) == 1
    assert count(Kind.PRODUCT, x * y * z - 1, z * y - 2) == 2
    assert count(Kind.COS, fn.cos(x - y) - 1, fn.cos(y - x) - z) == 1
    assert count(Kind.SIN, fn.sin(fn.sqrt(2) * pi * x), fn.sin(fn.sqrt(2) * pi * x) - y) == 1
    assert count(Kind.RELU, fn.max(x - 1, 0) - y, fn.min(0, 1 - x) - z) == 1
    assert count(Kind.MAX, fn.min(x, y), fn.max(-y, -x) - z) == 1


def test_two_intervals_with_the_same_bounds_are_different_numbers():
    a, b = interval(1, 2), interval(1, 2)
    assert count(Kind.EXP, fn.exp(a * x) - fn.exp(b * x) - y) == 2
    assert count(Kind.EXP, fn.exp(a * x) - fn.exp(a * x) - y) == 0
    assert System([x + a - b]).lift().form.constant[-1].tolist() == [-1, 1]


def test_constants_are_folded():
    tenth = constant("0.1")
    form = System([x * tenth * 30 + fn.sqrt(4) + fn.cos(0) - 3 * tenth * 10]).lift().form
    assert form.kind.tolist() == [Kind.UNKNOWN, Kind.AFFINE]
    assert (form.coefficient[0], form.slack[0], *form.constant[1]) == (3, 0, 0, 0)
    lower, upper = System([x - fn.acos(-1)]).lift().form.constant[1]
    assert -math.pi - 1e-14 < lower < -math.pi <= upper < -math.pi + 1e-14


def test_a_factor_stays_inside_if_it_would_overflow():
    _, written, lifted = compare((1e200 * x) ** 2 + (1e200 * y) * (1e200 * z), [1e-200] * 3)
    assert lifted.overlaps(written) and lifted.rad() < 1e-14


def test_limits_are_rounded_outward_to_exclude_and_inward_to_accept():
    t = variable("t", "0.1", "0.7")
    form = System([t - x - y - z, x > 1, 2 * x <= 6, -3 * y >= 1, z < 0]).lift().form
    third, tiny = Fraction(-1, 3), math.ulp(0.0)
    assert form.bounds[0].tolist() == [1, 3]
    assert form.required[0].tolist() == [math.nextafter(1, 2), 3]
    assert form.required[1, 1] < third < form.bounds[1, 1]
    assert (form.bounds[2, 1], form.required[2, 1]) == (0, -tiny)
    assert form.bounds[3, 0] < Fraction(1, 10) < form.required[3, 0]
    assert form.required[3, 1] < Fraction(7, 10) < form.bounds[3, 1]


def test_a_domain_of_one_point_is_an_equation():
    form = System([x * variable("t", "0.1", "0.1") - 1]).lift().form
    assert len(form.equations) == 2
    assert np.isinf(form.required).all()


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        (x ** (fn.sqrt(2) ** 2), "the integer 2"),
        (x ** fn.log(-1), "exponent is undefined"),
        ((x**1000) ** 10_000, "exponent is larger"),
        (x * constant("1e400"), "too large"),
        (x - fn.exp(1000), "too large"),
        (variable("t", pi, 3), "empty"),
        (variable("t", fn.sqrt(-1)), "bound of 't' is undefined"),
        (x - interval(pi, 3), "empty"),
    ],
)
def test_constants_that_cannot_be_used_are_named(expression, cause):
    with pytest.raises(InputError, match=cause):
        System([expression]).lift()


def test_long_sums_are_one_node_however_they_nest():
    v = vector("v", 1000)
    left = right = 0
    for index in range(100_000):
        left, right = left + v[index % 1000], v[index % 1000] - right
    form = System([left, right]).lift().form
    assert len(form.kind) == 1002
    assert form.coefficient.tolist() == [100] * 1000 + [-100, 100] * 500


def test_deep_and_much_reused_expressions_stay_linear_in_size():
    v = vector("v", 3000)
    nested = doubled = v[0]
    for _ in range(10_000):
        nested, doubled = fn.sin(nested) + 1, (doubled + doubled) / 2
    form = System([nested, doubled, v.cumsum() - 1, v.prod()]).lift().form
    assert len(form.operand) < 150_000


def test_rewritten_polynomials_keep_their_value():
    generator = random.Random(3)
    numbers = [1, -1, 2, -3, 5, "0.1", "-7/3", 2.5, pi]
    a, b, c = (variable(name, -9, 9) for name in "abc")

    def polynomial(base, depth):
        first, second = (constant(generator.choice(numbers)) for _ in range(2))
        inner = polynomial(base, depth - 1) if depth else generator.choice([1, base, base + c])
        return first + second * base ** generator.choice([1, 1, 1, 2, -1]) * inner

    for _ in range(1500):
        bases = generator.choices([a, b, fn.sin(a), a + 1, a * b], k=generator.randint(1, 3))
        expression = sum(polynomial(base, generator.randint(0, 2)) for base in bases)
        point = [generator.uniform(0.5, 2) for _ in range(3)]
        _, written, lifted = compare(expression, point, [a, b, c])
        assert lifted.overlaps(written) and lifted.rad() < 1e-9, (expression, point)


def test_a_polynomial_becomes_a_centred_power():
    for polynomial, shift in [(x * (3 - 2 * x) + 1, -0.75), (x * (x * (x - 6) + 1) + 2, -2)]:
        form = System([polynomial]).lift().form
        assert form.kind.tolist() == [Kind.UNKNOWN, Kind.AFFINE, Kind.INTEGER_POWER, Kind.AFFINE]
        assert form.constant[1].tolist() == [shift, shift]


def test_centring_keeps_small_constants_and_shared_powers():
    assert count(Kind.AFFINE, x**2 + x - 1e-20) == 1
    assert count(Kind.INTEGER_POWER, x**2 + x - 1, x**2 + 3 * x - y - 1) == 1
