"""What a reader expects of the default method's list. All texts are invented."""

import pytest

import keymill

CRABS = "Shore crabs time their foraging by the tides. We read the tidal rhythms of shore crabs."


def phrases(text, **options):
    return [keyphrase.phrase.lower() for keyphrase in keymill.extract(text, top=30, **options)]


@pytest.mark.parametrize(
    ("text", "spellings"),
    [
        ("We train a neural network. Neural Networks are slow.", {"neural network", "neural networks"}),
        (
            "Builders use building information modelling (BIM). BIM saves concrete.",
            {"building information modelling", "bim", "building information modelling (bim)"},
        ),
    ],
)
def test_two_spellings_take_one_place(text, spellings):
    assert sum(phrase in spellings for phrase in phrases(text)) == 1


def test_the_stock_phrases_of_papers_are_left_out():
    found = phrases("This paper counts shore crabs. Experimental results show that the proposed method is fast.")
    assert "shore crabs" in found
    assert not {"this paper", "paper", "proposed method", "experimental results"} & set(found)


@pytest.mark.parametrize("method", ["auto", "bibrank"])
def test_workflow_tags_are_never_suggested(method):
    library = [
        {"title": f"Shore crabs of bay {n}", "abstract": CRABS[n:], "keywords": ["read", "to-read", "No DOI found"]}
        for n in range(1, 31)
    ]
    assert not {"read", "to-read", "no doi found"} & set(phrases(CRABS, method=method, library=library))
