"""Methods with their settings in one string, and `keymill methods`. All records here are invented."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import keymill
from keymill.models.recipe import Recipe
from keymill.models.registry import METHODS
from keymill.testing.samples import LIBRARY


@given(st.text(min_size=1).filter(lambda text: text == text.strip()), st.booleans(), st.floats(0, 1))
def test_a_label_reads_back(encoder, stop_words, diversity):
    recipe = Recipe.make("keybert", encoder=encoder, stop_words=stop_words, diversity=diversity)
    assert Recipe.make(recipe.label) == recipe
    outer = Recipe.make("ensemble", methods=f"positionrank,keybert encoder='{encoder.replace(chr(39), chr(44))}'")
    assert Recipe.make(outer.label) == outer


def test_only_booleans_are_lower_cased():
    label = Recipe.make("KeyBERT", encoder="My Models/A", stop_words=True).label
    assert label == "keybert encoder='My Models/A' stop_words=true"


def test_settings_of_one_method_are_compared_and_win_over_common_ones():
    methods = ["bibrank", "bibrank alpha=0", "BibRank alpha=0.0", "positionrank"]
    weighted, unweighted, _ = rows = keymill.score(LIBRARY, methods, parameters={"alpha": 9}).rows
    assert [row.label for row in rows] == ["bibrank alpha=9.0", "bibrank alpha=0.0", "positionrank"]
    assert weighted.scores[0].f1 > unweighted.scores[0].f1


@pytest.mark.parametrize(
    ("label", "message"),
    [("bibrank alhpa=0", "did you mean alpha"), ("bibrank alpha", "has no value"), ("bibrnk a=1", "mean bibrank")],
)
def test_a_bad_label_is_refused(label, message):
    with pytest.raises(keymill.UsageError, match=message):
        keymill.extract("crabs", label)


def test_the_list_of_methods(run_cli):
    lines = run_cli("methods").stdout.splitlines()
    assert max(map(len, lines)) <= 80 and set(METHODS) <= {line.partition(" ")[0] for line in lines}
    found = {method["name"]: method for method in json.loads(run_cli("methods", "-f", "json").stdout)}
    needs = [found[name]["needs"] for name in ("bibrank", "tfidf", "keybert", "positionrank")]
    assert needs == [["library keywords"], ["library text"], ["encoder download"], []]
    assert json.loads(run_cli("methods", "bibrank", "-f", "json").stdout) == found["bibrank"]
