"""The default method. Apart from the public benchmark in the last test, all records are invented."""

import logging
import random

import pytest
from msgspec.structs import replace

import keymill
from keymill import Keyphrase, Record
from keymill.models.auto.builtin import builtin
from keymill.models.auto.rebuilding import rebuild
from keymill.models.auto.selection import select

CRABS = Record(
    title="Tidal Rhythms in the Foraging of Shore Crabs",
    abstract="In this paper, we track shore crabs on a rocky coast with acoustic telemetry. The proposed method shows "
    "that foraging follows tidal rhythms. Experimental results suggest that predation risk shapes these rhythms.",
    authors=("One, Author",),
)
ANIMALS = ["crabs", "limpets", "gulls", "seals", "eels", "terns", "otters", "mussels", "herons", "prawns"]
PLACES = ["estuaries", "lagoons", "harbours", "mudflats", "reefs", "fjords", "marshes"]
TOOLS = ["drones", "cameras", "traps", "sonar", "tags", "nets", "divers", "satellites", "kites", "buoys", "lasers"]


def invent(number):
    """Its authors list their tools, which they mention last and only once."""
    dice = random.Random(number)
    animal, place, tools = dice.choice(ANIMALS), dice.choice(PLACES), dice.sample(TOOLS, 2)
    marks = ["".join(dice.sample("bdfgklmnprt", 3)) + "ovia" for _ in range(12)]
    return Record(
        title=f"The {animal} of {place} in survey {number}",
        abstract=f"We count {animal} in {place} near {', '.join(marks[:10])}. "
        f"It was done by {marks[10]} {tools[0]} or by {marks[11]} {tools[1]}.",
        keywords=(f"{marks[10]} {tools[0]}", f"{marks[11]} {tools[1]}"),
        year=2000 + number % 20,
    )


def answer(record, **options):
    (result,) = keymill.Extractor(**options).extract(record)
    return {keyphrase.phrase: keyphrase for keyphrase in result.keyphrases}


def test_one_abstract_needs_no_library():
    found = answer(CRABS)
    assert {"shore crabs", "tidal rhythms", "foraging"} <= set(list(found)[:6])
    assert all(0 < keyphrase.score < 1 for keyphrase in found.values())


def test_talk_about_the_paper_is_never_a_phrase():
    assert not {"paper", "proposed method", "method", "experimental results", "results"} & set(answer(CRABS, top=100))


def test_related_papers_suggest_their_keywords_but_not_their_workflow_tags():
    library = [invent(number) for number in range(40)] + [
        Record(title=f"Foraging of shore crabs, part {n}", abstract=f"Tidal rhythms {n}.", year=2020, keywords=keywords)
        for n, keywords in enumerate([("Behavioural Ecology", "to-read", "Folder - Thesis", "thesis-ch2")] * 12)
    ]
    found = answer(CRABS, library=library, explain=True, top=100)
    suggested = found["behavioural ecology"]
    assert list(found).index("behavioural ecology") < 10 and not [
        phrase for phrase in found if "read" in phrase or "thesis" in phrase.lower()
    ]
    assert suggested.spans == () and suggested.evidence[0] == "not in the text"
    assert "a keyword of 12 papers in the library" in suggested.evidence
    assert len(suggested.papers) == 3 and suggested.papers[0].startswith("Foraging of shore crabs, part")
    assert "behavioural ecology" not in answer(CRABS, library=library, present_only=True, top=100)


def test_records_without_keywords_count_for_frequencies():
    everywhere = [Record(title=f"Acoustic telemetry {n}", abstract=f"On acoustic telemetry, {n}.") for n in range(500)]
    elsewhere = [Record(title=f"Radio beacons {n}", abstract=f"On radio beacons, {n}.") for n in range(500)]
    common, rare = (answer(CRABS, library=some, top=100)["acoustic telemetry"] for some in (everywhere, elsewhere))
    assert common.score != rare.score


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("We train a neural network. Neural Networks are fast.", {"neural network", "neural networks"}),
        ("We use building information modelling (BIM). BIM saves time.", {"building information modelling", "bim"}),
        ("We sequence mitochondrial DNA (mtDNA). The mtDNA varies.", {"mitochondrial dna", "mtdna"}),
        ("We map colour vision and behaviour. Their color vision varies.", {"colour vision", "color vision"}),
        ("We study video games. The videogames are old.", {"video games", "videogames"}),
        ("We study habitat loss, that is, the loss of habitat.", {"habitat loss", "loss of habitat"}),
    ],
)
def test_one_place_for_each_thing(text, forms):
    assert sum(keyphrase.phrase.lower() in forms for keyphrase in keymill.extract(text, top=100)) == 1


def test_nested_phrases_do_not_pile_up():
    phrases = ["neural networks", "deep neural networks", "networks", "graph neural networks", "sparse neural networks"]
    kept = select([Keyphrase(phrase, 0.5, ()) for phrase in [*phrases, "trust"]], 10)
    assert [k.phrase for k in kept] == ["neural networks", "deep neural networks", "graph neural networks", "trust"]


def test_an_adjective_is_shown_as_the_noun_that_authors_use():
    text = "Search results can be personalized. We ask when they should be personalized, and for whom."
    assert "personalization" in [keyphrase.phrase for keyphrase in keymill.extract(text)]
    assert "personalization" not in [keyphrase.phrase for keyphrase in keymill.extract(text, present_only=True)]


def test_training_learns_the_ways_of_a_library(caplog):
    records = [invent(number) for number in range(240)]
    records = [replace(record, keywords=(record.abstract.split()[-2], "count")) for record in records]
    library, data = records[:200], records[200:]
    with caplog.at_level(logging.INFO, "keymill"):
        before, after = (keymill.score(data, library=library, parameters={"train": train}) for train in (False, True))
    assert "the adapted ranker is kept" in caplog.text
    assert after.rows[0].scores[0].f1 > before.rows[0].scores[0].f1


def test_training_that_does_not_win_changes_nothing(caplog):
    library = [Record(title=f"Crabs {n}", abstract="Crabs feed.", keywords=(f"a{n}", f"b{n}")) for n in range(120)]
    with caplog.at_level(logging.INFO, "keymill"):
        assert answer(CRABS, library=library, train=True) == answer(CRABS, library=library)
    assert "the built-in ranker is kept" in caplog.text


def test_a_rebuilt_model_leaves_out_test_papers_and_is_used(run_cli, tmp_path, monkeypatch, caplog):
    records = [invent(number) for number in range(260)]
    as_in_a_benchmark = [Record(abstract=f"{record.title} {record.abstract}") for record in records[:7]]
    with caplog.at_level(logging.INFO, "keymill"):
        model = rebuild([records], [], as_in_a_benchmark, size=240)
    assert "left out 7 papers" in caplog.text
    assert model.statistics.counted(records[:9]).tolist() == [False] * 7 + [True] * 2

    model.save(tmp_path / "own.model")
    monkeypatch.setenv("KEYMILL_BUILTIN_MODEL", str(tmp_path / "own.model"))
    best = run_cli("extract", "-", "--top", "2", input=(unseen := invent(999)).abstract).stdout
    assert all(keyword in best for keyword in unseen.keywords)


def test_accuracy_on_the_public_benchmark_and_the_report_of_papers_trained_on(shared_data):
    data = keymill.read(shared_data / "ecology" / "test.bib")
    assert not builtin().statistics.counted(data).any()
    assert keymill.score(data, library="none").rows[0].scores[0].f1 > 0.2
    report = keymill.score(shared_data / "acm" / "library" / "tois.bib.gz")
    assert report.rows[0].trained_on > 0.9 * report.scored
