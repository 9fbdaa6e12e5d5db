"""The rules that every method keeps. None says which phrases are good."""

import math
import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from keymill.api import Extractor, extract
from keymill.errors import KeymillError, UsageError
from keymill.models.ranker import Ranker
from keymill.models.recipe import Recipe
from keymill.models.saved import Model
from keymill.records import Record, Result
from keymill.testing.samples import BOOK, LIBRARY, RECORDS, SUBJECTS
from keymill.text.terms import phrase_keys


def _fit(method: str, library: Sequence[Record]) -> Ranker:
    recipe = Recipe.make(method)
    return Ranker(recipe, recipe.fit(library) if recipe.learns else None)


@cache
def _ranker(method: str) -> Ranker:
    return _fit(method, LIBRARY)


@cache
def _results(method: str) -> list[Result]:
    return _ranker(method).rank(RECORDS)


@cache
def _book(method: str) -> Result:
    return Ranker(Recipe.make(method, top=50), _ranker(method).fitted).rank([BOOK])[0]


class Conformance:
    """Subclass it under a name that starts with `Test`, and set `method`."""

    method: str
    """An installed method's name, with any settings."""

    def rank(self, records: Sequence[Record] = RECORDS, **options: Any) -> list[Result]:
        """Rank with the method as fitted to the invented library. Options are those of `extract`."""
        ranker = _ranker(self.method)
        return (Ranker(Recipe.make(self.method, **options), ranker.fitted) if options else ranker).rank(records)

    @property
    def results(self) -> list[Result]:
        """`rank()`, computed once."""
        return _results(self.method)

    @property
    def book(self) -> Result:
        """The 50 best phrases of a long text, computed once."""
        return _book(self.method)

    def test_results_do_not_depend_on_the_batch_or_its_order(self) -> None:
        assert any(result.keyphrases for result in self.results)
        assert self.results == [self.rank([record])[0] for record in RECORDS]
        assert self.results == self.rank(RECORDS[::-1])[::-1]

    def test_a_fit_ignores_order_and_duplicates(self) -> None:
        shuffled = random.Random(0).sample(LIBRARY + LIBRARY[:20], 80)
        assert _fit(self.method, shuffled).rank(RECORDS) == self.results

    def test_the_keywords_of_the_input_are_not_read(self) -> None:
        assert self.rank([replace(record, keywords=()) for record in RECORDS]) == self.results

    def test_a_record_in_the_library_is_not_helped_by_its_own_keywords(self) -> None:
        if (recipe := Recipe.make(self.method)).trained:  # Its share cannot be taken out, so it may not be in there.
            with pytest.raises(UsageError, match="trains on its library"):
                extract(LIBRARY, recipe.label)
            return
        record = RECORDS[0]
        copies = [
            record,
            replace(record, id="copy", title=record.title.upper(), doi="10.0000/copy"),
            replace(record, id="reprint", doi="10.0000/reprint"),
        ]
        answers = [
            _fit(self.method, LIBRARY + [replace(copy, keywords=keywords) for copy in copies]).rank([record])
            for keywords in (record.keywords, ("large samples", "earlier work", "unheard-of subject"), ())
        ]
        assert answers[0] == answers[1] == answers[2]

    def test_phrases_are_best_first_and_distinct_and_their_spans_hold_them(self) -> None:
        for record, result in zip(RECORDS, self.results, strict=True):
            scores = [keyphrase.score for keyphrase in result.keyphrases]
            assert scores == sorted(scores, reverse=True)
            assert all(map(math.isfinite, scores))
            keys = _keys(result)
            assert len(set(keys)) == len(keys) <= 10
            for keyphrase, key in zip(result.keyphrases, keys, strict=True):
                found = [getattr(record, field)[start:end] for field, start, end in keyphrase.spans]
                assert not found or key in phrase_keys(found).tolist()

    def test_phrases_that_are_present_only_stand_in_the_text(self) -> None:
        for record, result in zip(RECORDS, self.rank(present_only=True), strict=True):
            assert all(k.phrase.lower() in f"{record.title} {record.abstract}".lower() for k in result.keyphrases)

    def test_a_shorter_list_is_the_start_of_a_longer_one(self) -> None:
        for result, short in zip(self.results, self.rank(top=3), strict=True):
            assert short.keyphrases == result.keyphrases[:3]

    def test_the_least_score_cuts_the_list(self) -> None:
        scores = sorted(keyphrase.score for result in self.results for keyphrase in result.keyphrases)
        least = max(scores[len(scores) // 2], 1e-6)
        for result, cut in zip(self.results, self.rank(min_score=least), strict=True):
            assert cut.keyphrases == tuple(keyphrase for keyphrase in result.keyphrases if keyphrase.score >= least)

    def test_explaining_changes_no_phrase(self) -> None:
        for result, plain in zip(self.rank(explain=True), self.results, strict=True):
            assert all(keyphrase.evidence for keyphrase in result.keyphrases)
            assert tuple(replace(k, evidence=(), papers=()) for k in result.keyphrases) == plain.keyphrases

    def test_blocked_phrases_go(self) -> None:
        block = [keyphrase.phrase for result in self.results for keyphrase in result.keyphrases[:1]]
        for result in self.rank(block=block):
            assert set(_keys(result)).isdisjoint(phrase_keys(block).tolist())

    def test_a_vocabulary_gives_only_its_terms_in_its_spelling(self) -> None:
        vocabulary = {subject.title() for subject in SUBJECTS[::2]}
        phrases = {k.phrase for result in self.rank(vocabulary=sorted(vocabulary)) for k in result.keyphrases}
        assert phrases and phrases <= vocabulary

    def test_a_saved_method_gives_the_same_results(self, tmp_path: Path) -> None:
        ranker = _ranker(self.method)
        Model(ranker.recipe.method, ranker.recipe.parameters, ranker.fitted or b"").save(tmp_path / "model")
        assert Extractor.load(tmp_path / "model").extract(RECORDS) == self.results

    def test_empty_and_tiny_records_with_and_without_a_library(self) -> None:
        records = [Record(), Record(title="Crabs"), Record(abstract="of the"), Record(abstract="crabs")]
        rankers = [_ranker(self.method)]
        try:
            rankers.append(_fit(self.method, []))
        except KeymillError:
            assert Recipe.make(self.method).trained, "only a method that trains may refuse an empty library"
        for ranker in rankers:
            results = ranker.rank(records)
            assert [result.status for result in results] == ["failed", "title-only", "ok", "ok"]
            assert all(result.keyphrases or result.message for result in results)
            assert results == [ranker.rank([record])[0] for record in records]
            assert ranker.rank([]) == []

    def test_the_end_of_a_book_counts(self) -> None:
        ends = [end for keyphrase in self.book.keyphrases for _, _, end in keyphrase.spans]
        assert max(ends, default=0) > BOOK.text.index("It is") - 1000

    def test_any_text_gets_an_answer(self) -> None:
        @settings(max_examples=40, derandomize=True, deadline=None, database=None)
        @given(st.text(), st.text(), st.text())
        def check(title: str, abstract: str, text: str) -> None:
            record = Record(title=title, abstract=abstract, text=text)
            (result,) = self.rank([record])
            assert result.keyphrases or result.message
            for keyphrase in result.keyphrases:
                assert keyphrase.phrase.strip()
                assert all(0 <= start < end <= len(getattr(record, field)) for field, start, end in keyphrase.spans)

        check()


def _keys(result: Result) -> list[int]:
    return list(map(int, phrase_keys([keyphrase.phrase for keyphrase in result.keyphrases])))
