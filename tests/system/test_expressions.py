import copy
import json
import math
import pickle
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from rootfence.errors import InputError
from rootfence.system import functions as fn
from rootfence.system.arrays import vector
from rootfence.system.expression import constant, interval, pi, variable
from rootfence.system.system import System

x, y = variable("x", -2, 2), variable("y")


def sample():
    z = variable("z", "0.1", 2 * pi)
    return System([x**2 + fn.sin(y) == interval(1, 2) * z, fn.atan2(y, -x) < 1, z >= x / 3])


def test_the_record_is_the_unsimplified_graph():
    assert System([x / x <= constant("0.1")]).record() == {
        "type": "system",
        "variables": [{"name": "x", "lower": 4, "upper": 5}],
        "nodes": [
            ["variable", 0],
            ["div", 0, 0],
            ["number", "1/10"],
            ["sub", 1, 2],
            ["number", "-2"],
            ["number", "2"],
        ],
        "constraints": [[3, "<="]],
    }


@pytest.mark.parametrize(
    ("given", "exact"),
    [
        (0.1, Fraction(3602879701896397, 2**55)),
        ("0.1", Fraction(1, 10)),
        (" -2.5e-3", Fraction(-1, 400)),
        ("2/6", Fraction(1, 3)),
        (Decimal("0.1"), Fraction(1, 10)),
        (np.float32(0.1), Fraction(13421773, 2**27)),
        (np.int64(2**62), 2**62),
        (5e-324, Fraction(1, 2**1074)),
    ],
)
def test_numbers_are_exact(given, exact):
    assert constant(given).value == exact


def test_a_record_survives_json_and_a_system_survives_pickle():
    record = sample().record()
    assert System.from_record(json.loads(json.dumps(record))).record() == record
    assert pickle.loads(pickle.dumps(sample())).record() == record
    assert sample().equation == "1 equation and 2 inequalities in 3 unknowns"


def test_variables_are_in_order_of_creation_unless_listed():
    unused = variable("unused")
    assert System(y - x).variables == ("x", "y")
    assert System(y - x, variables=[y, unused, x]).variables == ("y", "unused", "x")


def test_arrays_give_what_scalars_would():
    v = vector("v", 2, -1, [1, pi])
    matrix, target = np.array([[1.0, 0.5], [3.0, 2.0]]), np.array([1.0, 2.0])
    with_arrays = System([matrix @ np.tanh(v) == target, target >= v, np.float64(2) * v.max()])
    first, second = fn.tanh(v[0]), fn.tanh(v[1])
    by_hand = System(
        [
            1 * first + 0.5 * second == 1,
            3 * first + 2 * second == 2,
            [v[0] <= 1, v[1] <= 2],
            2 * fn.max(v[0], v[1]),
        ]
    )
    assert with_arrays.variables == ("v[0]", "v[1]")
    assert with_arrays.record() == by_hand.record()
    assert System(vector("m", (1, 2))).variables == ("m[0, 0]", "m[0, 1]")


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: 0 <= x <= 1, "two constraints"),
        (lambda: max(x, y), "min and max"),
        (lambda: x != 1, "not a constraint"),
        (lambda: x + math.nan, "finite"),
        (lambda: x ** (10**7), "exponent"),
        (lambda: constant(10) ** 100_000, "4096 bits"),
        (lambda: constant("1e999999999"), "4096 bits"),
        (lambda: constant("1/0"), "not a decimal"),
        (lambda: constant(1j), "real number"),
        (lambda: variable("t", 2, 1), "empty"),
        (lambda: variable("t", math.inf), "finite"),
        (lambda: variable("t", 0, x), "constants"),
        (lambda: variable(""), "name"),
        (lambda: vector("v", 10**9), "unknowns"),
        (lambda: vector("v", 0), "shape"),
        (lambda: vector("v", 2, [0, 0, 0]), "shape"),
        (lambda: interval(2, 1), "empty"),
        (lambda: System([]), "no constraints"),
        (lambda: System([pi]), "no variables"),
        (lambda: System([x, True]), "not True"),
        (lambda: System("x = 1"), "must be an expression"),
        (lambda: System([x - variable("x")]), "named 'x'"),
        (lambda: System([x - y], variables=[x]), "'y' occurs"),
        (lambda: System([x], variables=[x, x]), "named 'x'"),
        (lambda: System([x], variables=["x"]), "only variables"),
    ],
)
def test_mistakes_are_named(mistake, cause):
    with pytest.raises(InputError, match=cause):
        mistake()


def test_a_damaged_record_is_refused_or_is_a_system():
    generator = random.Random(0)
    junk = [None, True, -1, 0, 1, 7, 10**30, 0.5, "", "1/0", "pow", "variable", [], {}, [["pi"]]]
    refused = 0
    for _ in range(1500):
        holder = [copy.deepcopy(sample().record())]
        place, key = holder, 0
        while isinstance(place[key], list | dict) and place[key] and generator.random() < 0.9:
            place = place[key]
            key = generator.choice(list(place) if isinstance(place, dict) else range(len(place)))
        place[key] = generator.choice(junk)
        try:
            assert System.from_record(holder[0]).lift().form.unknowns == 3
        except InputError:
            refused += 1
    assert 1000 < refused < 1500
