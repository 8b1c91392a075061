import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rootfence.search import ledger as ledger_module
from rootfence.search.findings import no_findings
from rootfence.search.ledger import STRIKES, Hoard, Ledger
from rootfence.search.settings import Settings
from workers.fakes import ROOTS, roots_at
from workers.trees import assert_covers, assert_whole, line, start, tree


def open_ledger(fake):
    return Ledger(line(), Settings(), start(fake))


def answer(ledger, fake, loan):
    ledger.take_in(loan, *fake.advance(loan.boxes, 0.0, math.inf))


def next_loan(ledger):
    return ledger.lend_suspect() or ledger.lend()


@given(st.lists(st.tuples(st.sampled_from("llaarbd"), st.integers(0, 7)), max_size=60))
def test_the_state_is_a_checkpoint_whatever_happens_to_loans(moves):
    """Loans are never forgotten here, so answers also come twice, and after a recall."""
    fake = tree(leaf_width=0.05)
    ledger, loans, blames = open_ledger(fake), [], 0
    for move, number in moves:
        if move == "l":
            loans += filter(None, [next_loan(ledger)])
        elif move == "d":
            ledger.divide(number)
        elif loans and move == "a":
            answer(ledger, fake, loans[-1 - number % len(loans)])
        elif loans:
            blames += move == "b"
            ledger.recall(loans[-1 - number % len(loans)], blamed=move == "b" and blames < STRIKES)
        assert_covers(fake, ledger.state())
    for loan in loans:
        ledger.recall(loan)
    while not ledger.finished:
        answer(ledger, fake, next_loan(ledger))
    assert_whole(fake, ledger.state())


def test_the_frontier_stays_small_on_a_large_tree():
    fake = tree(leaf_width=2e-4)
    ledger, most = open_ledger(fake), 0
    while not ledger.finished:
        ledger.divide(9)
        for loan in filter(None, [ledger.lend() for _ in range(8)]):
            answer(ledger, fake, loan)
        most = max(most, len(ledger.pending()))
    assert most < 150 < fake.size() / 100


def test_only_the_box_that_kills_workers_is_given_up(monkeypatch):
    fake, given_up, deaths = tree(), [], 0
    monkeypatch.setattr(
        ledger_module, "abandoned", lambda _, boxes: given_up.append(boxes) or no_findings(1, 1)
    )
    ledger = open_ledger(fake)
    while not ledger.finished:
        loan = next_loan(ledger)
        width, left = fake.spans(loan.boxes)[-1]
        if width <= fake.leaf_width and left <= 0.5 < left + width:
            deaths += 1
            ledger.recall(loan, blamed=True)
        else:
            answer(ledger, fake, loan)
    assert deaths == STRIKES + 1
    assert [len(boxes) for boxes in given_up] == [1]
    assert_covers(fake, ledger.state()._replace(boxes=given_up[0]))


def test_repeated_findings_do_not_pile_up():
    hoard = Hoard(no_findings(1, 1), Settings())
    for _ in range(1000):
        hoard.add(no_findings(1, 1)._replace(roots=roots_at(ROOTS)))
    roots = hoard.findings().roots
    assert len(roots.lower) < 2500
    assert np.array_equal(np.unique(roots.lower), ROOTS)
