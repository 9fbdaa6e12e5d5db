"""The methods that train, on tiny tasks and against cases worked out apart. All records are invented."""

import json
import logging
import math
import random
from itertools import pairwise, product

import numpy as np
import pytest

import keymill
from keymill import Extractor, Record
from keymill.models import checkpoints
from keymill.models.bayes import Feature, discretise
from keymill.models.recipe import Recipe
from keymill.models.wingnus import key_parts
from keymill.text.batch import Batch
from keymill.text.candidates import Mentions

NOUNS = [f"{a}{b}{c}on" for a, b, c in product("bdgkmp", "aiou", "lrnt")]


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="torch is not installed")


def first(method, library, records):
    return [result.keyphrases[0].phrase for result in Extractor(method, library=library).extract(records)]


def test_discretising_cuts_where_the_classes_part_and_nowhere_in_noise():
    values = np.repeat([1.0, 2, 3, 4], 25)
    assert discretise(values, values > 2).tolist() == [3]
    assert discretise(values, (values == 2) | (values == 3)).tolist() == [2, 4]
    assert discretise(values, np.arange(100) % 2 == 0).tolist() == []


def test_a_features_odds_are_smoothed_by_one():
    feature = Feature.of(np.array([0, 0, 0, 1, 1]), np.array([False, False, True, True, True]))
    assert feature.log_odds == pytest.approx([math.log((2 / 5) / (3 / 4)), math.log((3 / 5) / (1 / 4))])


def listing(number, place):
    """A paper whose keyword is at this place among five nouns."""
    nouns = random.Random(number).sample(NOUNS, 5)
    return Record(id=str(number), abstract=", ".join(nouns), keywords=(nouns[place],))


@pytest.mark.parametrize("method", ["kea", "wingnus", "ceke"])
@pytest.mark.parametrize("place", [0, 3])
def test_naive_bayes_learns_where_a_library_has_its_keywords(method, place):
    library, records = [listing(n, place) for n in range(60)], [listing(n, place) for n in range(100, 110)]
    assert first(method, library, records) == [record.keywords[0] for record in records]


@pytest.mark.parametrize("field", ["cited_contexts", "citing_contexts"])
def test_ceke_learns_from_citation_contexts(field, tmp_path):
    papers = [listing(number, number % 5) for number in range(110)]
    rows = [
        {
            "id": p.id,
            "abstract": p.abstract,
            "keywords": p.keywords,
            field: ["See [3].", f"It is about\n{p.keywords[0]}."],
        }
        for p in papers
    ]
    (tmp_path / "cited.jsonl").write_text("\n".join(map(json.dumps, rows)))
    cited, wanted = keymill.read(tmp_path / "cited.jsonl"), [paper.keywords[0] for paper in papers[100:]]
    assert first("ceke", cited[:100], cited[100:]) == wanted
    assert first("ceke", papers[:100], papers[100:]) != wanted


def test_wingnus_reads_key_sections_and_the_first_sentences_of_the_others():
    lines = [
        "1 Introduction",
        "1. Collect the data",
        "Crabs. Tides.",
        "2 Field Methods",
        "Nets. Boots.",
        "2.1 Conclusions Drawn",
        "Ropes. Maps.",
    ]
    batch = Batch(
        [Record(title="Gulls", text="\n".join([*lines, "Conclusion", "Rocks. Waves.", "References", "Books. Pages."]))]
    )
    tokens = np.flatnonzero(~key_parts(batch))
    assert {word for word in batch.texts(tokens, tokens) if word.isalpha()} == {"Boots", "Maps", "Pages"}


@pytest.mark.parametrize("method", ["kea", "wingnus", "ceke", "bilstm-crf", "copyrnn"])
def test_too_small_a_library_is_told_how_many_are_needed(method, request):
    if Recipe.make(method).build().uses_torch:
        request.getfixturevalue("torch")
    library = [listing(number, 0) for number in range(7)] + [Record(abstract=noun) for noun in NOUNS]
    with pytest.raises(keymill.InputError, match=r"at least 20 papers .* the library has 7"):
        Extractor(method, library=library)


def test_the_crf_agrees_with_listing_every_labelling(torch):
    from keymill.models.neural.bilstmcrf import span_probability
    from keymill.models.neural.tagger import negative_log_likelihood, posterior

    potentials = np.random.default_rng(0).normal(size=(7, 3, 3))
    weight = {
        labels: math.exp(sum(potentials[token, a, b] for token, (a, b) in enumerate(pairwise((0, *labels)))))
        for labels in product(range(3), repeat=5)
    }
    total = sum(weight.values())
    loss = negative_log_likelihood(torch.tensor(potentials[None]), torch.tensor([[0, 1, 2, 0, 1, -1, -1]]))
    assert float(loss) == pytest.approx(-math.log(weight[0, 1, 2, 0, 1] / total))

    marginal, step = posterior(potentials[:5])
    spans = Mentions(np.array([1, 4]), np.array([2, 1]), np.zeros(2, np.uint64))
    expected = [
        sum(w for labels, w in weight.items() if labels[1:3] == (1, 2) and labels[3] != 2) / total,
        sum(w for labels, w in weight.items() if labels[4] == 1) / total,
    ]
    assert span_probability(spans, marginal, np.append(step, np.zeros((1, 3, 3)), 0)) == pytest.approx(expected)


def cued(number):
    """The keyword is the pair of nouns after "about". Its field, which the text never names, follows from one word."""
    dice = random.Random(number)
    nouns = [f"{noun}{number}" for noun in dice.sample(NOUNS, 6)]
    parts = [f"about {nouns[0]} {nouns[1]}", f"with {nouns[2]} {nouns[3]}", f"for {nouns[4]} {nouns[5]}"]
    animal, field = dice.choice([("crabs", "marine biology"), ("gulls", "ornithology")])
    text = f"{animal}: {' and '.join(dice.sample(parts, 3))} in {animal}."
    return Record(id=str(number), abstract=text, keywords=(f"{nouns[0]} {nouns[1]}", field))


CUED = [cued(number) for number in range(160)]


def test_bilstm_crf_learns_a_cue(torch):
    records = [cued(number) for number in range(200, 210)]
    assert first("bilstm-crf size=16 epochs=20", CUED, records) == [record.keywords[0] for record in records]


def test_copyrnn_copies_new_words_and_writes_absent_ones(torch):
    records = [cued(number) for number in range(200, 210)]
    extractor = Extractor("copyrnn size=32 epochs=20", library=CUED, top=2)
    for record, result in zip(records, extractor.extract(records), strict=True):
        found = {keyphrase.phrase: bool(keyphrase.spans) for keyphrase in result.keyphrases}
        assert found == dict(zip(record.keywords, (True, False), strict=True))


class Stopping(dict):
    """A store of checkpoints whose first one is the last thing that a run does."""

    def get(self, key):
        return super().get(key, b"")

    def put(self, key, checkpoint):
        was_empty, self[key] = not self, checkpoint
        if was_empty:
            raise KeyboardInterrupt

    drop = dict.pop


@pytest.mark.parametrize("method", ["bilstm-crf", "copyrnn"])
def test_a_training_that_resumes_ends_with_the_same_weights(torch, method, caplog):
    recipe = Recipe.make(method, size=8, epochs=5)
    with checkpoints.kept_in(store := Stopping()), caplog.at_level(logging.INFO):
        with pytest.raises(KeyboardInterrupt):
            recipe.fit(CUED)
        resumed = recipe.fit(CUED)
    assert "resuming after step 20" in caplog.text and not store
    assert resumed == recipe.fit(CUED) != Recipe.make(method, size=8, epochs=5, seed=1).fit(CUED)


@pytest.mark.parametrize("settings", ["minutes=200", "minutes=0.01"])
def test_training_stops_when_nothing_is_gained_or_time_is_up(torch, settings, caplog):
    noise = [listing(number, random.Random(number + 1000).randrange(5)) for number in range(60)]
    with caplog.at_level(logging.INFO):
        Recipe.make(f"bilstm-crf size=16 epochs=1000 {settings}").fit(noise if settings == "minutes=200" else CUED)
    assert 0 < caplog.records[-1].args[0] < 500
