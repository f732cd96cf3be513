from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from downloads import SCAN, visits
from neurokan.cohort.labels import Exam, LeftOut, State, label_of
from neurokan.config.settings import Cohort

LABELS = {"CN", "AD", "sMCI", "pMCI"}
PAPER = {"other_mci": "stable", "keep_reverters": True}


def fate(history, shift=timedelta(), **rules):
    """The code 4 is dementia of another cause."""
    exams = [Exam(day + shift, State(min(code, 3)), code == 4) for code, _, day in visits(history)]
    try:
        return label_of(SCAN + shift, exams, Cohort(**rules))
    except LeftOut as left_out:
        return left_out.reason


@pytest.mark.parametrize(
    ("history", "default", "paper"),
    [
        ("1@0", "CN", "CN"),
        ("1@-2 1@12 1@120", "CN", "CN"),
        ("1@0 2@96", "CN at the scan, but not", "CN at the scan, but not"),
        ("2@-12 3@0 3@12", "AD", "AD"),
        ("3@0 4@12", "not due to Alzheimer's", "not due to Alzheimer's"),
        ("3@0 2@12", "reverted", "dementia at the scan, but not"),
        ("2@0 3@6", "pMCI", "pMCI"),
        ("1@-24 2@0 3@12", "pMCI", "pMCI"),
        ("2@0 2@34 3@39", "pMCI", "pMCI"),
        ("2@0 2@33", "sMCI", "sMCI"),
        ("2@0 2@36 3@40", "sMCI", "sMCI"),
        ("2@0 2@36 4@48", "sMCI", "sMCI"),
        ("2@0 2@60", "sMCI", "sMCI"),
        ("2@0 2@32", "too short", "sMCI"),
        ("2@0 2@24 3@48", "no visit that tells", "sMCI"),
        ("2@0 3@12 4@72", "pMCI", "pMCI"),
        ("2@0 4@12", "not due to Alzheimer's", "sMCI"),
        ("2@0 1@12 2@24 2@36 1@48 3@72", "reverted", "sMCI"),
        ("2@-24 1@-12 2@0 2@36", "reverted", "sMCI"),
        ("2@0 3@12 2@24", "reverted", "pMCI"),
        ("1@4 1@12", "no diagnosis within 90 days", "no diagnosis within 90 days"),
        ("1@0 2@0", "on one day", "on one day"),
    ],
)
def test_a_history_has_its_label(history, default, paper):
    for expected, found in ((default, fate(history)), (paper, fate(history, **PAPER))):
        assert found == expected if expected in LABELS else expected in found


def test_the_horizon_and_the_tolerance_are_settings():
    assert fate("2@0 2@24 3@30", horizon_months=24) == "sMCI"
    assert fate("2@0 2@24 3@30", horizon_months=24, tolerance_months=6) == "pMCI"
    assert "too short" in fate("2@0 2@35", tolerance_months=0)


def text(states):
    return " ".join(f"{code}@{months}" for months, code in states.items())


@st.composite
def histories(draw, steady=False):
    """The state at each visit, by month. One visit is at the scan."""
    months = sorted({0, *draw(st.lists(st.integers(-24, 96), max_size=7))})
    codes = draw(st.lists(st.sampled_from([1, 2, 2, 3]), min_size=len(months), max_size=len(months)))
    return dict(zip(months, sorted(codes) if steady else codes, strict=True))


any_history = histories() | histories(steady=True)


@given(any_history)
def test_a_label_is_given_exactly_when_the_history_shows_it(states):
    later = {months: code for months, code in states.items() if months >= 0}
    converted = any(code == 3 and months <= 39 for months, code in later.items())
    shown = {
        "CN": set(later.values()) == {1},
        "AD": set(later.values()) == {3},
        "pMCI": later[0] == 2 and converted,
        "sMCI": later[0] == 2 and not converted and any(later[m] == 2 for m in later if m >= 33),
    }
    steady = list(states.values()) == sorted(states.values())
    assert {fate(text(states))} & LABELS == {label for label in shown if shown[label] and steady}


@given(any_history, st.randoms(), st.integers(-2, 3))
def test_neither_the_order_of_rows_nor_the_year_matters(states, random, leap_cycles):
    shuffled = dict(random.sample(list(states.items()), len(states)))
    assert fate(text(shuffled), timedelta(1461 * leap_cycles)) == fate(text(states))


@given(histories(steady=True), st.integers(0, 96))
def test_less_follow_up_never_swaps_stable_and_progressive(states, end):
    seen = {months: code for months, code in states.items() if months <= end}
    assert {fate(text(states)), fate(text(seen))} != {"sMCI", "pMCI"}


@given(any_history)
def test_the_papers_rule_labels_every_mci_and_changes_no_other_label(states):
    strict, loose = fate(text(states)), fate(text(states), **PAPER)
    assert (loose in ("sMCI", "pMCI")) == (states[0] == 2)
    assert strict == loose or strict not in LABELS
