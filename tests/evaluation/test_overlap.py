"""The ContextualRank paper's eqs. 11 to 14, against cases worked out on paper."""

import pytest

from keymill.evaluation.overlap import overlap_mrr, overlap_precision, quality


def words(*phrases):
    return [tuple(phrase.split()) for phrase in phrases]


GOLD = words("machine learning algorithm", "crab")


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("machine learning algorithm", (1 + 1) / 3),
        ("deep machine learning", (1 / 2 + 0) / 3),
        ("machine learning machine learning", (1 / 3 + 0) / 3),
        ("learning machine algorithm", 0),
        ("crab", 0),
    ],
)
def test_quality(phrase, expected):
    assert quality(*words(phrase), GOLD) == pytest.approx(expected)


def test_precision_and_mrr_count_the_hits_wherever_they_stand():
    phrases = words("crab", "learning algorithm", "tide", "machine learning")
    assert overlap_precision(phrases, GOLD) == 2 / 4
    assert overlap_mrr(phrases, GOLD) == (1 + 1 / 2) / 4
    assert overlap_precision([], GOLD) == overlap_mrr([], GOLD) == 0
