"""The conformance suite over the registry, and what keymill's own methods promise beyond it. Records are invented."""

import pytest

from keymill import Extractor, Record
from keymill.models.recipe import Recipe
from keymill.models.registry import METHODS
from keymill.testing import Conformance
from keymill.testing.samples import SUBJECTS


def phrases(result):
    return [keyphrase.phrase for keyphrase in result.keyphrases]


TRAINED = [name for name in METHODS if Recipe.make(name).trained]


class TestTrainedMethods(Conformance):
    @pytest.fixture(autouse=True, params=TRAINED)
    def each(self, request):
        self.method = request.param
        if Recipe.make(self.method).build().uses_torch:
            pytest.importorskip("torch", reason="torch is not installed")
            self.method += " size=16 epochs=5"


class TestOtherMethods(Conformance):
    @pytest.fixture(autouse=True, params=sorted(set(METHODS) - set(TRAINED)))
    def each(self, request):
        self.method = request.param

    def test_every_record_gets_phrases_from_its_text_or_the_library(self):
        for result in self.results:
            assert result.keyphrases
            assert all(keyphrase.spans or keyphrase.phrase in SUBJECTS for keyphrase in result.keyphrases)

    def test_blocking_a_word_keeps_longer_phrases(self):
        record = Record(
            title="A model for climate services", abstract="The model is a language model for climate services."
        )
        before, after = (
            set(phrases(self.rank([record], block=block)[0])) for block in ((), ("Models", "climate service"))
        )
        assert "climate services" in before
        assert "language model" in after and not after & {"model", "climate services"}

    def test_every_term_of_a_vocabulary_that_the_text_has_is_given(self):
        vocabulary = ("Shore Crab", "Quality of Life", "Universities", "Volcanoes", "Butterfly")
        record = Record(abstract="Large shore crabs and butterflies have a universal quality of life on coral reefs.")
        (result,) = self.rank([record], vocabulary=vocabulary)
        assert set(phrases(result)) == {"Shore Crab", "Quality of Life", "Butterfly"}

    def test_a_vocabulary_keeps_words_apart_that_differ_by_more_than_a_plural(self):
        (result,) = self.rank([Record(abstract="We count cars.")], vocabulary=("Care", "Car"))
        assert phrases(result) == ["Car"]

    def test_symbols_tell_phrases_apart(self):
        (result,) = self.rank([Record(abstract="We compare C with C++ and with C#.")])
        assert {"C", "C++", "C#"} <= set(phrases(result))

    def test_one_noun_is_enough_and_stop_words_are_not(self):
        records = [Record(title="Crabs"), Record(abstract="of the"), Record(abstract="crabs")]
        for title, stop_words, word in (self.rank(records), Extractor(self.method).extract(records)):
            assert not stop_words.keyphrases
            assert [k.phrase for k in title.keyphrases + word.keyphrases if k.spans] == ["crabs", "crabs"]

    def test_a_subject_that_only_the_end_of_a_book_has_is_found(self):
        ruled_out_by_its_paper = self.method in ("htm", "kpminer", "sgrank")
        assert ("volcanic glass" in phrases(self.book)) != ruled_out_by_its_paper
