"""Each metric against a case worked out on paper. All records here are invented."""

import math
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy import stats

from keymill import Record, papers
from keymill.errors import UsageError
from keymill.evaluation.comparing import Entrant, make_report
from keymill.evaluation.metrics import measure
from keymill.evaluation.protocol import Protocol
from keymill.evaluation.significance import holm, interval, paired_p
from keymill.evaluation.tally import Tally

CRABS = Record(
    id="crabs",
    title="Shore crabs",
    abstract="Tidal rhythms steer their decision making.",
    keywords=("shore crab", "Decision-Making", "tidal power plants", "gulls"),
    year=2020,
    series="CRAB '20",
)
ANSWER = ["rocks", "Shore Crabs", "shore crab", "tidal power", "decision making", "gulls"]
"""Without the repeat, the hits are at 2, 4 and 5."""
TIDES = Record(id="tides", title="Tides", keywords=("tides",), year=2021, series="CRAB 2021")


def report(records, *answers, **choices):
    protocol = Protocol.make(**{"k": (2, 4)} | choices)
    tally = Tally.of(protocol, records, answers, [0] * len(answers))
    return make_report(protocol, [Entrant(str(n)) for n in range(len(answers))], tally, data="invented", library=None)


def metrics(gold="all", average="macro", records=(CRABS,), answers=(ANSWER,), **choices):
    return report(records, answers, **choices).rows[0].metrics[gold][average]


def test_every_metric_of_one_record():
    gain = 1 / math.log2(3) + 1 / math.log2(5) + 1 / math.log2(6)
    assert metrics(top=6) == pytest.approx(
        {"P@2": 1 / 2, "R@2": 1 / 4, "F1@2": 1 / 3, "P@4": 1 / 2, "R@4": 1 / 2, "F1@4": 1 / 2}
        | {"P@O": 1 / 2, "R@O": 1 / 2, "F1@O": 1 / 2, "P@M": 3 / 5, "R@M": 3 / 4, "F1@M": 2 / 3}
        | {"R-precision": (1 + 1 + 2 / 3 + 1) / 4, "MAP": (1 / 2 + 2 / 4 + 3 / 5) / 4, "MRR": 1 / 2}
        | {"nDCG": gain / (1 + 1 / math.log2(3) + 1 / 2 + 1 / math.log2(5))}
        | {"BLEU-P": 3 / 5, "BLEU-MRR": (1 + 1 / 2 + 1 / 3) / 5}
    )


def test_only_the_metrics_at_o_look_beyond_the_answer():
    found = metrics(k=2)
    assert (found["R@O"], found["R@M"], found["MAP"], found["BLEU-P"]) == (2 / 4, 1 / 4, 1 / 2 / 4, 1 / 2)


def test_present_and_absent_keywords():
    present, absent = metrics("present", top=6), metrics("absent", top=6)
    assert (present["R@2"], present["P@4"], present["F1@M"]) == pytest.approx((1 / 2, 2 / 4, 4 / 7))
    # Of the phrases that the text lacks, "gulls" is the third.
    assert (absent["R@2"], absent["R@4"], absent["MRR"]) == pytest.approx((0, 1 / 2, 1 / 3))
    assert report([CRABS], [ANSWER]).keyword_classes == {"IN_DOC": 2, "PART_IN_DOC": 1, "NOT_IN_DOC": 1}


def test_a_keyword_is_present_only_as_whole_words_within_one_field():
    record = Record(title="Shore", abstract="Crabs and crabgrass.", keywords=("shore crabs", "grass", "crab"))
    assert report([record], [[]]).keyword_classes == {"IN_DOC": 1, "PART_IN_DOC": 1, "NOT_IN_DOC": 1}


def test_exact_matching_does_not_stem():
    assert metrics(match="exact", top=6)["MRR"] == pytest.approx(1 / 3)


def test_macro_and_micro():
    both = {"records": (CRABS, TIDES), "answers": (ANSWER, ["tides"])}
    assert metrics(**both)["R@2"] == (1 / 4 + 1) / 2
    pooled = metrics(average="micro", **both)
    assert (pooled["R@2"], pooled["P@2"], pooled["F1@2"]) == pytest.approx((2 / 5, 2 / 4, 4 / 9))


def test_a_failure_counts_as_zero_and_a_record_without_keywords_apart():
    found = report([CRABS, TIDES, Record(title="Gulls", keywords=("to-read",))], [None, ["tides"], ["gulls"]])
    assert (found.scored, found.without_gold, found.rows[0].failed) == (2, 1, 1)
    assert found.rows[0].scores[0].recall == 1 / 2


def test_breakdowns_and_examples():
    found = report([CRABS, TIDES], [ANSWER, ["tides"]], metric="r@2")
    assert [(one.name, one.scores) for one in found.breakdowns["year"]] == [("2020", [1 / 4]), ("2021", [1])]
    assert [(one.name, one.records, one.scores) for one in found.breakdowns["venue"]] == [("CRAB", 2, [5 / 8])]
    best, worst = found.rows[0].best[0], found.rows[0].worst[0]
    assert (best.id, best.phrases, worst.id) == ("tides", [("tides", True)], "crabs")
    assert worst.keywords[0] == ("shore crab", True) and worst.keywords[3] == ("gulls", False)


def quality(phrase, gold):
    """The ContextualRank paper's eqs. 11 and 12, as written."""

    def grams(words, n):
        return Counter(tuple(words[at : at + n]) for at in range(len(words) - n + 1))

    def precision(reference, n):
        return (grams(phrase, n) & grams(reference, n)).total() / max(grams(phrase, n).total(), 1)

    return max(sum(precision(words, n) for n in range(2, len(words) + 1)) / len(words) for words in gold)


PHRASES = st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map(" ".join), min_size=1, unique=True)


@given(PHRASES, PHRASES)
def test_bleu_precision_counts_the_phrases_of_any_quality(phrases, gold):
    protocol = Protocol.make(top=1000)
    hits, _ = measure(phrases, set(gold), protocol)[protocol.metrics.index("BLEU-P")]
    assert hits == sum(quality(phrase.split(), [one.split() for one in gold]) > 0 for phrase in phrases)


@given(st.integers(0, 99), st.integers(0, 30))
def test_the_report_does_not_depend_on_batches_or_their_order(seed, cut):
    dice, protocol, words = random.Random(seed), Protocol.make(k=2), ["crabs", "tides", "rocks", "gulls"]
    records = [Record(id=str(n), title="Crabs", keywords=tuple(dice.sample(words, 2)), year=n % 3) for n in range(30)]
    answers = [[dice.sample(words, 2) for _ in records] for _ in range(2)]
    parts = [Tally.of(protocol, records[s], [one[s] for one in answers], [0, 0]) for s in (slice(cut, 30), slice(cut))]
    found = make_report(protocol, [Entrant("0"), Entrant("1")], Tally.total(parts), data="invented", library=None)
    assert found == report(records, *answers, k=2)


def fractions(values):
    return np.column_stack([values, np.ones(len(values))])


def test_the_interval_and_the_test_agree_with_students():
    dice = np.random.default_rng(0)
    one = dice.integers(0, 5, 400) / 4
    other = one + dice.choice([-0.25, 0, 0.25], 400, p=[0.2, 0.55, 0.25])
    expected = stats.ttest_1samp(one, 0).confidence_interval()
    assert interval(fractions(one)) == pytest.approx(tuple(expected), abs=0.005)
    assert paired_p(fractions(one), fractions(other)) == pytest.approx(stats.ttest_rel(one, other).pvalue, abs=0.05)
    assert paired_p(fractions(one), fractions(one)) == 1
    assert paired_p(fractions(one), fractions(one + 0.01)) < 0.001


def test_two_records_prove_no_difference():
    # Of the four ways to swap them, two give a difference as large.
    assert paired_p(fractions([0.1, 0.2]), fractions([0.5, 0.7])) == pytest.approx(0.5, abs=0.03)


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize(
    ("choices", "message"),
    [({"k": 0}, "no number of phrases"), ({"k": 20, "top": 10}, "raise top"), ({"metric": "F1@7"}, "unknown metric")],
)
def test_a_protocol_that_cannot_be_meant(choices, message):
    with pytest.raises(UsageError, match=message):
        Protocol.make(**choices)


def test_a_text_that_holds_title_and_abstract_is_matched_with_its_paper():
    paper = Record(title="Tidal rhythms of shore crabs", abstract="We follow shore crabs through the tides. " * 8)
    copies = [
        Record(abstract=f"{paper.title.lower()} Some other words."),
        Record(title="Another title", text=f"by A. Nonymous\nABSTRACT {paper.abstract}"),
    ]
    other = Record(text="Tidal rhythms of gulls", keywords=("gulls",))
    for copy in copies:
        assert papers.without([paper, other], [copy]) == [other]
        assert papers.without([replace(copy, keywords=("crabs",)), other], [paper]) == [other]
