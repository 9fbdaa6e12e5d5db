"""Which stretches of text become phrases, and how they are spelled. All texts are invented."""

import pytest

import keymill
from keymill.text.terms import phrase_keys


def phrases(abstract="", title=""):
    (result,) = keymill.extract([{"title": title, "abstract": abstract}], "positionrank", top=100)
    return {keyphrase.phrase for keyphrase in result.keyphrases}


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("We find that SARS-CoV-2 raises IL-6 in COVID-19.", {"SARS-CoV-2", "IL-6", "COVID-19"}),
        ("We review AI rules for B2B trade in the EU.", {"AI rules", "B2B trade", "EU"}),
        ("We run C, C++ and C# on .NET 5G networks.", {"C", "C++", "C#", ".NET 5G networks"}),
        ("We make 1,3-butadiene with E. coli for R&D.", {"1,3-butadiene", "E. coli", "R&D"}),
        ("It is in the knowledge base.Our method is new.", {"knowledge base", "method"}),
        ("We apply machine learning to a distributed system.", {"machine learning", "distributed system"}),
    ],
)
def test_terms_stay_whole(text, terms):
    assert phrases(text) == terms


def test_references_are_never_phrases():
    text = "Tides (Fig. 3; et al.) are at https://example.org/tide-data, doi:10.0000/abc.def, or 555-0134."
    assert phrases(text) == {"tides"}


def test_no_phrase_jumps_a_word_or_a_field():
    assert phrases("ministers urged to raise targets", "Climate policy") == {"climate policy", "ministers", "targets"}


@pytest.mark.parametrize(
    "title", ["Darwin Models For Bird Song In DNA Labs", "DARWIN MODELS FOR BIRD SONG IN DNA LABS"]
)
def test_a_title_is_read_and_spelled_like_running_text(title):
    assert phrases("We look at DNA.", title) == {"Darwin models", "bird song", "DNA labs", "DNA"}


def test_a_name_keeps_the_capital_that_running_text_gives_it():
    assert "Java programs" in phrases("We parse the Java grammar.", "Parsers For Java Programs")


@pytest.mark.parametrize(
    "text",
    [
        "We count shore crabs, and then we weigh the shore crabs. © 2021 Elsevier Ltd. All rights reserved.",
        "We count shore crabs, and then we weigh the shore crabs. (C) 2021 The Authors. Published by Crab Press.",
        "© 2016 Elsevier B.V. We count shore crabs.",
    ],
)
def test_no_phrase_comes_from_a_copyright_notice(text):
    assert phrases(text) == {"shore crabs"}


def test_keys_ignore_case_hyphens_and_inflection_but_not_symbols():
    assert len(set(phrase_keys(["Decision-Making Models", "decision making model"]))) == 1
    assert len(set(phrase_keys(["C", "C++", "C#", "model checking", "checking model"]))) == 5
