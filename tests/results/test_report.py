import io
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rootfence as rf
from problem_samples import bistable
from rootfence.report.numbers import above, below, distance_above, measure, percentage
from rootfence.report.progress import Display, search_line

FLOATS = st.floats(allow_nan=False, allow_infinity=False)


@given(FLOATS, st.integers(1, 17))
def test_printed_bounds_are_rounded_outward(value, digits):
    low, high = Fraction(below(value, digits)), Fraction(above(value, digits))
    assert low <= Fraction(value) <= high
    assert high - low <= abs(Fraction(value)) * Fraction(10) ** (1 - digits)


@given(FLOATS, FLOATS)
def test_the_printed_distance_reaches_both_ends(a, b):
    printed = f"{a / 2 + b / 2:.5g}"
    reach = Fraction(distance_above([printed], np.array([min(a, b)]), np.array([max(a, b)])))
    assert all(abs(Fraction(end) - Fraction(printed)) <= reach for end in (a, b))


def test_measures_do_not_underflow():
    assert measure(np.zeros((3, 100)), np.full((3, 100), 1e-16)) == "3e-1600"
    assert measure(np.zeros((1, 2)), np.array([[0.0, math.inf]])) == "0"


def test_an_unfinished_search_is_never_all_done():
    shares = (0, 1e-30, 0.00123, 0.0399, 0.425, 1.0)
    assert list(map(percentage, shares)) == ["0%", "under 0.0001%", "0.1%", "3%", "42%", "99%"]


def test_long_lists_are_cut_short():
    lines = str(rf.solve(bistable(5), workers=1)).splitlines()
    assert len(lines) < 50
    assert "... and 203 more" in lines


def progress_at(seconds):
    return rf.Progress(seconds, 600, 0.031, 7200, 412, 5, boxes=10, pending=3, workers=1)


def test_a_log_gets_a_plain_line_now_and_then(capsys):
    with Display() as display:
        for quarter in range(400):
            display(progress_at(quarter / 4))
    lines = capsys.readouterr().err.splitlines()
    assert 4 <= len(lines) <= 8
    assert (
        lines[0]
        == "rootfence: 2.0 s: 3% done, 412 roots so far, about 2 h left, stopping in 10 min"
    )


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_terminal_gets_a_bar(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    with Display() as display:
        display(progress_at(1.0))
    assert "412 roots so far" in terminal.getvalue()


def test_no_forecast_is_made_while_the_workers_start():
    starting = rf.Progress(3, 600, 0, math.inf, 0, 0, boxes=0, pending=1, workers=0)
    assert search_line(starting) == "waiting for the workers to start"


def test_fibers_alone_report_no_search():
    text = str(rf.fibers(bistable(), count=2, workers=1))
    assert "Searched" not in text
    assert text.endswith("the search for others has not begun.")
