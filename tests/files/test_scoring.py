"""All records here are invented."""

import pytest

import keymill
from keymill import Record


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
