"""All records here are invented."""

import pytest

import keymill
from keymill import Keyphrase, Record, Result
from keymill.evaluation import Tally


def answer(*phrases, status="ok"):
    return Result("x", "", status, tuple(Keyphrase(phrase, 1.0, ()) for phrase in phrases))


def test_scores_of_a_case_worked_out_on_paper():
    first, second = Tally(), Tally()
    first.add(["Neural Networks", "decision-making", "tides"], answer("neural network", *"abcd", "decision making"))
    second.add(["crabs"], answer(status="failed"))
    second.add([], answer("crabs"))
    both = first + second
    at5, at10, _ = both.means
    assert (both.scored, both.failed, both.without_gold) == (2, 1, 1)
    assert (at5.precision, at5.recall, at5.f1) == pytest.approx((1 / 10, 1 / 6, 1 / 8))
    assert (at10.precision, at10.recall, at10.f1) == pytest.approx((1 / 10, 1 / 3, 2 / 13))


def test_evaluated_records_are_taken_out_of_the_library():
    data = [
        Record(title=f"The {name} of the tides in winter", abstract="We weigh fast crabs.", keywords=("weigh",))
        for name in ("first", "second")
    ]
    other = Record(title="Gulls", keywords=("gulls",))
    report = keymill.score(data, "bibrank", library=[*data, other])
    assert (report.removed_from_library, report.rows[0].scores[0].recall) == (2, 0)
    leave_one_out = keymill.score(data, "bibrank")
    assert (leave_one_out.library, leave_one_out.rows[0].scores[0].recall) == (None, 1)


def test_nothing_to_compare_with():
    with pytest.raises(keymill.InputError, match="no record has keywords"):
        keymill.score([Record(title="Crabs")])
