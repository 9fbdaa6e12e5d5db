"""A. Eldallal, "BibRank: Automatic Keyphrase Extraction Platform Using Metadata", University of Tartu, 2021."""

from collections.abc import Iterable
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct, structs

from keymill.models.counting import CountingMethod
from keymill.models.library import Finder, KeyLists, Keywords, Papers, keyword_keys
from keymill.models.method import Damping, MaxWords, Ranking, Reasons, Window, papers_chose
from keymill.models.positionrank import word_scores
from keymill.text.arrays import Floats, Ints
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, Mentions, known_terms, noun_phrases

_ALPHA = {"damped": 0.25, "linear": 30.0}


class BibContext(Struct, frozen=True):
    finder: Finder
    keywords: Keywords


class _Shard(Struct, frozen=True):
    fingerprints: KeyLists
    keywords: KeyLists


class BibRank(CountingMethod, frozen=True):
    """PositionRank, plus a weight for phrases that the library's authors chose as keywords."""

    paper = "Eldallal, BibRank: Automatic Keyphrase Extraction Platform Using Metadata, Tartu 2021"
    learned = BibContext
    counted = _Shard
    reads_keywords = True

    weight: Annotated[
        Literal["damped", "linear"],
        Meta(description="linear is the thesis's eq. 15; damped takes the logarithm of its counts."),
    ] = "damped"
    alpha: Annotated[
        Annotated[float, Meta(ge=0, le=1e6)] | None,
        Meta(description=f"The weight's scale; by default {_ALPHA['damped']} if damped, {_ALPHA['linear']} if linear."),
    ] = None
    window: Window = 10
    damping: Damping = 0.85
    max_words: MaxWords = 3

    def count(self, papers: Papers) -> _Shard:
        return _Shard(KeyLists.of(papers.fingerprints), keyword_keys(papers.records))

    def merge(self, shards: Iterable[_Shard]) -> BibContext:
        fingerprints, keywords = map(KeyLists.chain, zip(*map(structs.astuple, shards), strict=True))
        return BibContext(Finder.of_lists(fingerprints), Keywords.of(keywords))

    def rank(self, batch: Batch, learned: BibContext) -> Ranking:
        keywords, own = learned.keywords, learned.finder.own(batch.records)
        known = known_terms(batch, keywords.table)
        known = known[keywords.count_for(batch.doc[known.start], known.key, own) > 0]
        candidates = Candidates.of(batch, Mentions.union(noun_phrases(batch, self.max_words), known))

        position_score = candidates.sum_over_words(word_scores(batch, self.window, self.damping))  # eq. 12
        count = keywords.count_for(candidates.doc, candidates.key, own)
        terms = keywords.total_for(len(batch), own)[candidates.doc]
        weight = self._bib_weight(count, np.maximum(terms, 1))
        score = position_score + candidates.first.length * weight  # eq. 16, for each word
        return _Ranking(candidates, score, count)

    def _bib_weight(self, count: Floats, terms: Ints) -> Floats:
        """Eq. 15: λ = α · count / |P|, where |P| is the number of keywords that the library's papers list."""
        alpha = _ALPHA[self.weight] if self.alpha is None else self.alpha
        share: Floats = count / terms if self.weight == "linear" else np.log1p(count) / np.log1p(terms)
        return alpha * share


class _Ranking(Ranking):
    def __init__(self, candidates: Candidates, score: Floats, count: Floats) -> None:
        super().__init__(candidates, score)
        self._count = count

    def explain(self, rows: Ints) -> list[Reasons]:
        return [Reasons((f"{papers_chose(count)} in the library",) if count else ()) for count in self._count[rows]]
