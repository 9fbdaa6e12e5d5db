"""The rules that every method keeps. All records here are invented."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from keymill import Extractor
from keymill.models.ranker import Ranker
from keymill.models.recipe import Recipe
from keymill.models.registry import METHODS
from keymill.records import Record
from keymill.text.terms import phrase_keys

SUBJECTS = re.findall(
    r"\w[^,]*",
    "shore crabs, tidal rhythms, neural networks, query expansion, soil moisture, gene flow, C++, C#, "
    "graph colouring, coral reefs, random forests, seed dispersal, SARS-CoV-2, model checking, sleep, "
    "urban heat, bird song, error correction, ice cores, protein folding, trust, wind farms",
)
SENTENCES = (
    "We study {} in the presence of {}.",
    "Earlier work on {} has ignored {}.",
    "A new model of {} is compared with {}.",
    "Large samples show that {} can predict {}.",
)


def invent(number):
    dice = random.Random(number)
    subjects = dice.sample(SUBJECTS, 5)
    return Record(
        id=str(number),
        title=f"On {subjects[0]} and {subjects[1]}, part {number}",
        abstract=" ".join(dice.choice(SENTENCES).format(*dice.sample(subjects, 2)) for _ in range(6)),
        keywords=(*dice.sample(subjects, 3), dice.choice(SUBJECTS)),
        year=2000 + number % 20,
    )


LIBRARY = [invent(number) for number in range(60)]
RECORDS = [invent(number) for number in range(100, 112)]


@pytest.fixture(scope="module", params=sorted(METHODS))
def recipe(request):
    return Recipe.make(request.param)


def fit(recipe, library):
    return Ranker(recipe, recipe.fit(library) if recipe.learns else None)


@pytest.fixture(scope="module")
def ranker(recipe):
    return fit(recipe, LIBRARY)


def test_results_do_not_depend_on_the_batch_or_its_order(ranker):
    together = ranker.rank(RECORDS)
    assert all(result.keyphrases for result in together)
    assert together == [ranker.rank([record])[0] for record in RECORDS]
    assert together == ranker.rank(RECORDS[::-1])[::-1]


def test_a_fit_ignores_order_and_duplicates(recipe, ranker):
    shuffled = random.Random(0).sample(LIBRARY + LIBRARY[:20], 80)
    assert fit(recipe, shuffled).rank(RECORDS) == ranker.rank(RECORDS)


def test_the_keywords_of_the_input_are_not_read(ranker):
    assert ranker.rank(RECORDS) == ranker.rank([replace(record, keywords=()) for record in RECORDS])


def test_a_record_in_the_library_is_not_helped_by_its_own_keywords(recipe):
    record = RECORDS[0]
    copies = [record, replace(record, id="copy", title=record.title.upper(), doi="10.0000/copy")]
    reprint = replace(record, id="reprint", doi="10.0000/reprint")
    answers = [
        fit(recipe, LIBRARY + [replace(copy, keywords=keywords) for copy in [*copies, reprint]]).rank([record])
        for keywords in (record.keywords, ("large samples", "earlier work", "unheard-of subject"), ())
    ]
    assert answers[0] == answers[1] == answers[2]


def test_phrases_are_best_first_and_distinct_and_their_spans_hold_them(ranker):
    for record, result in zip(RECORDS, ranker.rank(RECORDS), strict=True):
        scores = [keyphrase.score for keyphrase in result.keyphrases]
        assert scores == sorted(scores, reverse=True)
        keys = phrase_keys([keyphrase.phrase for keyphrase in result.keyphrases]).tolist()
        assert len(set(keys)) == len(keys) <= 10
        for keyphrase, key in zip(result.keyphrases, keys, strict=True):
            found = [getattr(record, field)[start:end] for field, start, end in keyphrase.spans]
            if found:
                assert key in phrase_keys(found)
            else:
                assert keyphrase.phrase in SUBJECTS


def test_phrases_that_are_present_only_stand_in_the_text(ranker):
    results = Ranker(replace(ranker.recipe, present_only=True), ranker.fitted).rank(RECORDS)
    for record, result in zip(RECORDS, results, strict=True):
        assert all(k.phrase.lower() in f"{record.title} {record.abstract}".lower() for k in result.keyphrases)


def test_a_shorter_list_is_the_start_of_a_longer_one(ranker):
    for result, short in zip(
        ranker.rank(RECORDS), Ranker(replace(ranker.recipe, top=3), ranker.fitted).rank(RECORDS), strict=True
    ):
        assert short.keyphrases == result.keyphrases[:3]


def test_the_least_score_cuts_the_list(ranker):
    (result,) = ranker.rank(RECORDS[:1])
    least = result.keyphrases[3].score
    (cut,) = Ranker(replace(ranker.recipe, min_score=least), ranker.fitted).rank(RECORDS[:1])
    assert cut.keyphrases == tuple(keyphrase for keyphrase in result.keyphrases if keyphrase.score >= least)


def test_explaining_changes_no_phrase(ranker):
    explained = Ranker(replace(ranker.recipe, explain=True), ranker.fitted).rank(RECORDS)
    for result, plain in zip(explained, ranker.rank(RECORDS), strict=True):
        assert all(keyphrase.evidence for keyphrase in result.keyphrases)
        assert tuple(replace(k, evidence=(), papers=()) for k in result.keyphrases) == plain.keyphrases


def test_blocked_phrases_go_and_longer_ones_stay(ranker):
    record = Record(
        title="A model for climate services", abstract="The model is a language model for climate services."
    )
    answers = [
        Ranker(replace(ranker.recipe, block=block), ranker.fitted).rank([record])[0]
        for block in ((), ("Models", "climate service"))
    ]
    before, after = ({keyphrase.phrase for keyphrase in answer.keyphrases} for answer in answers)
    assert "climate services" in before
    assert "language model" in after and not after & {"model", "climate services"}


def test_a_vocabulary_gives_only_its_terms_in_its_spelling(ranker):
    vocabulary = ("Shore Crab", "Quality of Life", "Universities", "Volcanoes", "Butterfly")
    record = Record(abstract="Large shore crabs and butterflies have a universal quality of life on coral reefs.")
    (result,) = Ranker(replace(ranker.recipe, vocabulary=vocabulary), ranker.fitted).rank([record])
    assert {keyphrase.phrase for keyphrase in result.keyphrases} == {"Shore Crab", "Quality of Life", "Butterfly"}


def test_a_vocabulary_keeps_words_apart_that_differ_by_more_than_a_plural(ranker):
    recipe = replace(ranker.recipe, vocabulary=("Care", "Car"))
    (result,) = Ranker(recipe, ranker.fitted).rank([Record(abstract="We count cars.")])
    assert [keyphrase.phrase for keyphrase in result.keyphrases] == ["Car"]


def test_a_saved_method_gives_the_same_results(recipe, ranker, tmp_path):
    Extractor(recipe.method, library=LIBRARY).save(tmp_path / "model")
    assert Extractor.load(tmp_path / "model").extract(RECORDS) == ranker.rank(RECORDS)


def test_symbols_tell_phrases_apart(ranker):
    (result,) = ranker.rank([Record(abstract="We compare C with C++ and with C#.")])
    assert {"C", "C++", "C#"} <= {keyphrase.phrase for keyphrase in result.keyphrases}


def test_empty_and_tiny_records(recipe, ranker):
    records = [Record(), Record(title="Crabs"), Record(abstract="of the"), Record(abstract="crabs")]
    for each in (ranker, fit(recipe, [])):
        empty, title, stop_words, word = each.rank(records)
        assert (empty.status, title.status, word.status) == ("failed", "title-only", "ok")
        assert empty.message and stop_words.message and not stop_words.keyphrases
        assert [k.phrase for k in title.keyphrases + word.keyphrases if k.spans] == ["crabs", "crabs"]
    assert ranker.rank([]) == []


def test_the_end_of_a_book_counts(recipe):
    text = "\n".join(invent(number).abstract for number in range(300)) + "\nIt is about volcanic glass." * 1000
    (result,) = fit(replace(recipe, top=50), LIBRARY).rank([Record(text=text)])
    assert max(end for keyphrase in result.keyphrases for _, _, end in keyphrase.spans) > text.index("It is") - 1000
    if recipe.method != "htm":  # It gives only the roots of its tree.
        assert "volcanic glass" in [keyphrase.phrase for keyphrase in result.keyphrases]


@settings(max_examples=60)
@given(st.text(), st.text(), st.text())
def test_any_text_gets_an_answer(ranker, title, abstract, text):
    record = Record(title=title, abstract=abstract, text=text)
    (result,) = ranker.rank([record])
    assert result.keyphrases or result.message
    for keyphrase in result.keyphrases:
        assert keyphrase.phrase.strip()
        assert all(0 <= start < end <= len(getattr(record, field)) for field, start, end in keyphrase.spans)
