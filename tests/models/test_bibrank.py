"""All records here are invented."""

from math import log

import pytest

import keymill
from keymill import Record

TEXT = "Rule-based expert systems check the layout of circuits by design of experiments."
LIBRARY = [
    Record(title="One", year=2001, keywords=("Expert System", "layout")),
    Record(title="Two", year=2010, keywords=("expert systems", "design of experiments")),
    Record(title="Three", year=2011, keywords=("expert-systems", "compilers", "to-read")),
]


def scores(method, **options):
    return {keyphrase.phrase: keyphrase.score for keyphrase in keymill.extract(TEXT, method, top=50, **options)}


@pytest.mark.parametrize(("weight", "expected"), [("linear", 2 * 3 / 6), ("damped", 2 * log(1 + 3) / log(1 + 6))])
def test_the_weight_is_added_to_the_score_of_each_word(weight, expected):
    weighted = scores("bibrank", library=LIBRARY, weight=weight, alpha=2)
    plain = scores("bibrank", library=LIBRARY, alpha=0)
    assert weighted["expert systems"] - plain["expert systems"] == pytest.approx(2 * expected, abs=1e-5)
    assert weighted["circuits"] == plain["circuits"]


def test_without_a_library_it_is_positionrank():
    assert scores("bibrank") == scores("positionrank")


def test_known_keywords_are_candidates():
    gained = scores("bibrank", library=LIBRARY).keys() - scores("bibrank").keys()
    assert gained == {"expert systems", "design of experiments"}


def test_the_library_can_be_a_selection():
    assert "design of experiments" not in scores("bibrank", library=LIBRARY, library_where="year:..2005")
