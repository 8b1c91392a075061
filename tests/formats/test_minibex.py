import random
import re

import numpy as np
import pytest

from rootfence.errors import InputError
from rootfence.formats.minibex import parse_minibex, read_minibex
from rootfence.system import functions as fn
from rootfence.system.expression import constant, interval, pi, variable
from rootfence.system.system import System

TOUR = """\
/* Most of the language,
   in one file. */
CONSTANTS
  n = 2;
  h in 1/(n+1);
  A[n][n] = ((1, 0.5); (-1, 2e0));
  box in [-1, 2*pi];
function turn(angle, p[2])
  c = cos(angle); s = sin(angle);
  return ((c, -s); (s, c)) * p;
end
variables
  u[n] in box, t in [0, +oo];  // température
  free;
Constraints
  A*u = turn(t, u);
  norm = u'*u;
  for i=1:n;
    for j=i+1:n; (u(i) - u[j-1] <= h*norm) end
  end
  sum(k=1:n, u(k)^k) + ln(t) in [.5, oo];
  free > max(t, 1, -u(1))
end
"""

x, y = variable("x"), variable("y")


def wrapped(constraints, constants=""):
    return f"Constants {constants}\nVariables x; y;\nConstraints\n{constraints}\nend"


def assert_same(found, expected):
    for ours, theirs in zip(found.lift().form, expected.lift().form, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_a_tour_of_the_language():
    a, b = variable("a", -1, 2 * pi), variable("b", -1, 2 * pi)
    t, free = variable("t", 0), variable("free")
    c, s = fn.cos(t), fn.sin(t)
    expected = [
        a + b / 2 == c * a - s * b,
        2 * b - a == s * a + c * b,
        a - b <= (a * a + b * b) / 3,
        a + b**2 + fn.log(t) >= 0.5,
        free > fn.max(t, 1, -a),
    ]
    system = parse_minibex(TOUR)
    assert system.variables == ("u(1)", "u(2)", "t", "free")
    assert_same(system, System(expected))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x = 0.1", x == constant("0.1")),
        ("-x^2 = 1.E1", -(x**2) == 10),
        ("x/2/4*y = 0", x * y / 8),
        ("x - -y - 1 = 0", x + y - 1),
        ("x*-y/2 = x^-2 + 1", -x * y / 2 == x**-2 + 1),
        ("x/(-2)*y = 2^(-1)*4", -x * y / 2 == 2),
        ("(x^2)^3 = 2^(3^2)", x**6 == 512),
        ("x^(6/3) = pow(y, 1/2) + sqr(y)", x**2 == fn.sqrt(y) + y**2),
        ("atan2(y, x) = PI", fn.atan2(y, x) == pi),
        ("x = [1, 2]*y", x == interval(1, 2) * y),
        ("x*y in [1, 2]", [x * y >= 1, x * y <= 2]),
        ("x*y in [2, 2]", x * y == 2),
        ("(x; y) in ([-oo, 0]; 3)", [x <= 0, y == 3]),
        ("(x, y) >= 1", [x >= 1, y >= 1]),
        ("((1, 2); (3, x))(2, :)*(y; 1) = 0", 3 * y + x),
        ("(1; x; y)(2:3) = (1, 2)'", [x == 1, y == 2]),
        ("((1, 2); (x, y))[1][0] = 0", x),
        ("for i=1:2; d = x - i; for j=i+1:2; d*y = 0; end end", (x - 1) * y),
        ("sum(i=2:1, y) = x; for i=2:1; y = 0; end", x),
    ],
)
def test_readings(text, expected):
    assert_same(parse_minibex(wrapped(text)), System(expected, variables=[x, y]))


def test_arrays_of_constants():
    cube = "c[2][2][2] = (((1, 2); (3, 4)); ((5, 6); (7, 8)));"
    assert_same(parse_minibex(wrapped("x = c(2, 1, 2)*y", cube)), System(x == 6 * y))
    system = parse_minibex(wrapped("x = c(1) - c(2)", "c[2] in [0, 1];"))
    assert system.lift().form.constant[-1].tolist() == [-1, 1]


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("x = 2^3^2", 8, "a^(b^c)"),
        ("x = 2^-1*4", 9, "add parentheses"),
        ("x = 8/-2*2", 9, "add parentheses"),
        ("x = 3*-y^-1/2", 12, "add parentheses"),
        ("x = 8/+2/2", 9, "add parentheses"),
        ("x = z", 5, "'z' is not declared"),
        ("z = x + y", 1, "'z' is not declared"),
        ("x = log(y)", 5, "is ln"),
        ("x = floor(y)", 5, "floor is not supported"),
        ("integer(x)", 1, "integer constraints are not supported"),
        ("x = 1 y = 2", 7, "expected ';'"),
        ("x == 1", 4, "expected an expression, not '='"),
        ("x = 2(1)", 5, "needs a *"),
        ("x = (y - 1)(1)", 8, "needs a *"),
        ("x = y(2)", 7, "index 2 is outside 1 to 1"),
        ("x = (x; y)(y)", 12, "an index must be a constant integer"),
        ("x = (x; y)*(x; y)", 11, "x'*y"),
        ("(x; y) = (x, y)", 8, "cannot compare a 2x1 array with a 1x2 array"),
        ("x = sin(x, y)", 5, "sin takes one argument"),
        ("x = oo + 1", 8, "oo can only"),
        ("x = [2, 1]", 7, "empty"),
        ("x in 2*[0, 1]", 3, "one interval"),
        ("x in [0, y]", 8, "constants"),
        ("x in [y, oo]", 8, "constants"),
        ("for x=1:2; y = 1; end", 5, "'x' is already declared"),
        ("x = 1 /* oops", 8, "never closed"),
        ("x = 1 \u2212 y", 7, "unexpected character '\\u2212'"),
        ("x = 10^(10^10)", 7, "exponent is larger"),
        ("x = 10^100000", 7, "4096 bits"),
        ("x = 1e999999999", 5, "4096 bits"),
        ("for i=1:1000000000; x = i; end", 5, "at most 500,000 times"),
        ("x = sum(i=1:9999, sum(j=i:9999, y))", 23, "at most 500,000 times"),
        pytest.param("x = " + "(" * 3000, 2005, "nested more than 2,000 deep", id="brackets"),
    ],
)
def test_errors_give_the_place_and_the_cause(text, column, cause):
    with pytest.raises(InputError, match=f"^line 4, column {column}: .*{re.escape(cause)}"):
        parse_minibex(wrapped(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Variables x;\nMinimize x;", "line 2, column 1: Minimize is not supported"),
        ("", "line 1, column 1: expected 'constants', 'function' or 'variables'"),
        ("Variables x; Constraints x = 1;", "not the end of the file"),
        ("Variables x; x; Constraints x = 1; end", "already declared"),
        ("Variables x in [1, 0]; Constraints x = 1; end", "empty"),
        ("Variables x; Constraints end", "no constraints"),
        ("Variables x[10^9]; Constraints x = 1; end", "more than 10,000 unknowns"),
        (wrapped("x = 1", "c[10^5][10^5] = 0;"), "more than 2,000,000 operations"),
        (wrapped("x = (c*c)(1, 1)", "c[500][500] = 1;"), "more than 2,000,000 operations"),
        (wrapped("x = 1", "c[3] = (1, 2, 3);"), "declared as a 3x1 array, but is given a 1x3"),
        (wrapped("x = f(y)", "function f(t) return f(t); end"), "'f' is not declared"),
        (wrapped("x = f(y)", "function f(t) return x; end"), "'x' is not declared"),
        (wrapped("x = f(y)", "function f(t[2]) return t; end"), "must be a 2x1 array"),
        pytest.param(wrapped("x = " + "-" * 20_000 + "y"), "nested more than", id="signs"),
    ],
)
def test_files_that_are_refused(text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        parse_minibex(text)


def test_the_number_of_tokens_is_limited(monkeypatch):
    monkeypatch.setattr("rootfence.formats.minibex.syntax.MAX_TOKENS", 100)
    with pytest.raises(InputError, match="more than 100 tokens"):
        parse_minibex(wrapped("x = y" + " + y" * 50))


def test_deep_nesting_within_the_limit_is_read():
    system = parse_minibex(wrapped("y = " + "1 + x*(" * 1900 + "x" + ")" * 1900))
    assert len(system.lift().form.kind) > 1900


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("latin-1", "\n"), ("utf-8", "\r")],
)
def test_files_as_editors_save_them(tmp_path, encoding, newline):
    path = tmp_path / "tour.bch"
    path.write_text(TOUR, encoding=encoding, newline=newline)
    assert read_minibex(path).record() == parse_minibex(TOUR).record()


def test_unreadable_files_are_named(tmp_path):
    path = tmp_path / "tour.bch"
    with pytest.raises(InputError, match=r"tour\.bch: no such file"):
        read_minibex(path)
    path.write_text(TOUR + " " * 5_000_000)
    with pytest.raises(InputError, match="the limit is 4 MiB"):
        read_minibex(path)
    path.write_text(TOUR, encoding="utf-16")
    with pytest.raises(InputError, match=r"tour\.bch: line 1, column 1: .*UTF-8"):
        read_minibex(path)


def test_a_mangled_file_gives_a_system_or_one_clear_line():
    generator = random.Random(0)
    words = re.findall(r"//.*\n|/\*[\s\S]*?\*/|[\w.]+|[<>]=|\S", TOUR)[1:]
    operands = ["oo", "(-oo)", "[0,oo]", "[1,2]", "A", "u", "u'", "t", "0", "0.5", "1e308", "10^9"]
    operands += ["turn", "box", "pi", "(1,oo)", "(u,u)", "sqrt(-1)", "(1/0)", "(-1)", "n", "sum"]
    others = [*words, ":", "i=1:2", "'", "^", "\0", "é", "/*"]
    read = 0
    for _ in range(3000):
        mangled = list(words)
        for _ in range(generator.randint(1, 2)):
            at = generator.randrange(len(mangled))
            plausible = mangled[at][0].isalnum() and generator.random() < 0.8
            new = generator.choices(operands if plausible else others)
            mangled[at : at + 1] = new if plausible else new * generator.randint(0, 2)
        try:
            parse_minibex(" ".join(mangled)).lift()
            read += 1
        except InputError as error:
            assert re.fullmatch(
                r"line \d+, column \d+: .+|.*(constant|bound|exponent).*", str(error)
            )
    assert read > 100


def test_the_outside_cases_are_read(shared):
    paths = sorted((shared / "cases" / "systems").rglob("*.bch"))
    assert paths and all(read_minibex(path).lift().form.equations.size for path in paths)


@pytest.mark.parametrize(
    "constraint",
    [
        "f39(x) = 0;",
        "for i=1:400000; x*x + i*x + sin(x) = i; end",
        "for i=1:n; x = sum(j=1:n, x*j + sin(x*i)); end",
    ],
)
def test_a_vast_expansion_is_refused_before_it_is_made(constraint, monkeypatch):
    functions = "function f0(a) return a*a; end\n" + "".join(
        f"function f{i}(a) return f{i - 1}(a) + f{i - 1}(a + 1); end\n" for i in range(1, 40)
    )
    monkeypatch.setattr("rootfence.formats.minibex.evaluator.combine", pytest.fail)
    with pytest.raises(InputError, match="expands to more than"):
        parse_minibex(f"Constants n=700; {functions} Variables x; Constraints {constraint} end")
