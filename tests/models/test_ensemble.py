"""Reciprocal rank fusion. All records here are invented."""

import pytest

import keymill
from keymill import Extractor, Record, UsageError
from keymill.models.recipe import Recipe
from keymill.testing import Conformance
from keymill.testing.samples import LIBRARY, RECORDS
from keymill.text.terms import phrase_keys


class TestMembersThatLearnAndEmbed(Conformance):
    method = "ensemble methods='auto,keybert,positionrank window=5' weights=2,1,1"


def test_scores_and_explanations_follow_from_the_members_own_lists():
    weights = {"auto": 3, "positionrank window=5": 1, "bibrank": 2}
    expected = {}
    for member, weight in weights.items():
        (result,) = keymill.extract(RECORDS[:1], member, library=LIBRARY, top=12)
        for rank, key in enumerate(phrase_keys([k.phrase for k in result.keyphrases]).tolist(), 1):
            expected.setdefault(key, {})[f"number {rank} for {member}"] = weight / (60 + rank) * 61 / 6
    choices = {"methods": ",".join(weights), "weights": "3,1,2", "k": 60, "depth": 12, "top": 99, "explain": True}
    (fused,) = keymill.extract(RECORDS[:1], "ensemble", library=LIBRARY, **choices)
    assert len(fused.keyphrases) == len(expected)
    for keyphrase in fused.keyphrases:
        votes = expected[phrase_keys([keyphrase.phrase])[0]]
        assert keyphrase.evidence[1:] == tuple(votes)
        assert keyphrase.score == pytest.approx(sum(votes.values()), abs=1e-6)
    absent = [keyphrase for keyphrase in fused.keyphrases if not keyphrase.spans]
    (present,) = keymill.extract(RECORDS[:1], "ensemble", library=LIBRARY, present_only=True, **choices)
    assert absent and list(present.keyphrases) == [k for k in fused.keyphrases if k not in absent]


def test_a_compound_is_one_phrase_whether_or_not_a_member_splits_it():
    text = "Long-term memory fades. We test long-term memory."
    found = keymill.extract(text, "ensemble methods=auto,positionrank", explain=True)
    (compound,) = (keyphrase for keyphrase in found if keyphrase.phrase == "long-term memory")
    assert [line.split()[-1] for line in compound.evidence[1:]] == ["auto", "positionrank"]
    assert len(compound.spans) == 2


def test_what_it_needs_follows_from_its_members():
    plain = Recipe.make("ensemble methods=positionrank,multipartiterank").build()
    assert (plain.learns, plain.trained, plain.encoders, plain.needs) == (False, False, (), ())
    mixed = Recipe.make("ensemble", methods="auto train=true,keybert").build()
    assert mixed.learns and mixed.trained and mixed.needs == ("encoder download", "library keywords")
    assert mixed.batch_characters < plain.batch_characters
    with pytest.raises(UsageError, match="trains on its library"):
        keymill.extract([Record(title="Crabs")], "ensemble", methods="auto train=true,positionrank")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": "auto,ensemble"}, "cannot be a member"),
        ({"methods": "auto"}, "2 to 30 members, not 1"),
        ({"methods": "auto," * 31}, "2 to 30 members, not 31"),
        ({"methods": "auto," * 10**5}, "length <= 4000"),
        ({"methods": "auto,bibrnk"}, "did you mean bibrank"),
        ({"methods": "auto,bibrank window=1"}, "^window=1 does not suit bibrank"),
        ({"methods": "auto,bibrank weight='linear"}, "no closing quotation"),
        *(({"methods": "auto,bibrank", "weights": bad}, "suit 2 members") for bad in ("1", "1,x", "1,0", "1,nan")),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(UsageError, match=message):
        Extractor("ensemble", **settings)
