"""The IEEE 1788 test vectors: each result holds the expected interval and is close to it."""

import re

import pytest

from interval_probe import probe
from rootfence.interval.arithmetic import EMPTY, REALS, is_empty

WAVES = ["sin", "cos", "tan"]
SAME_NAME = [
    *("add", "sub", "mul", "div", "sqrt", "exp", "log", *WAVES, "asin", "acos"),
    *("atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
]
OURS = {
    **{name: name for name in SAME_NAME},
    **{f"{name}Rev{form}": f"{name}_preimage" for name in WAVES for form in ("", "Bin")},
    "sqr": "square",
    "abs": "absolute",
    "pow": "real_power",
    "pown": "integer_power",
    "pownRev": "integer_power_preimage",
    "pownRevBin": "integer_power_preimage",
    "mulRev": "other_factor",
    "mulRevTen": "other_factor",
}


def read_interval(text):
    if text in ("empty", "entire"):
        return EMPTY if text == "empty" else REALS
    return tuple(float.fromhex(x) if "x" in x.lower() else float(x) for x in text.split(","))


def vectors(shared, operation):
    """The line, operands, integer argument and expected result of each undecorated vector."""
    text = "".join(path.read_text() for path in sorted((shared / "itf1788").glob("*.itl")))
    for line in re.findall(rf"^\s*{operation} [^_;\n]*;", text, re.MULTILINE):
        if "nai" not in line:
            *operands, expected = map(read_interval, re.findall(r"\[(.*?)\]", line))
            integer = re.search(r"(-?\d+) *=", line)
            if EMPTY not in operands:
                yield line.strip(), operands, int(integer[1]) if integer else 1, expected


@pytest.mark.parametrize("operation", OURS)
def test_vectors(shared, operation):
    cases = list(vectors(shared, operation))
    assert cases
    for line, operands, n, expected in cases:
        if operation.startswith("mulRev"):
            operands[:2] = operands[1::-1]
        [found] = probe(OURS[operation], *operands, n=n)
        if expected == EMPTY:
            assert is_empty(found), line
            continue
        assert found.lo <= expected[0] <= expected[1] <= found.hi, line
        # Roots of the very largest and smallest floats go through exp and log.
        ulps = 1000 if operation == "pownRev" and re.search("(?i)p1023|p-1022", line) else 16
        assert found == pytest.approx(expected, rel=ulps * 2.0**-52, abs=1e-300), line
