"""S. Danesh, T. Sumner and J. Martin, "SGRank: Combining Statistical and Graphical Methods …", *SEM 2015."""

from collections.abc import Iterable
from typing import Annotated

import numpy as np
from msgspec import Meta

from keymill.models.clusters import sum_over_pairs
from keymill.models.counting import CountingMethod
from keymill.models.frequencies import Frequencies, PhraseShard
from keymill.models.graphs import dense_pagerank
from keymill.models.library import Papers
from keymill.models.method import Damping, MaxWords, Ranking
from keymill.text.arrays import Floats, Ints, sum_by
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, stretches
from keymill.text.tags import is_nominal, is_word


class SGRank(CountingMethod, frozen=True):
    """PageRank over the n-grams with the best TF-IDF, weighted by their position, length and nearness."""

    paper = "Danesh, Sumner and Martin, SGRank, *SEM 2015"
    learned = Frequencies
    counted = PhraseShard

    cutoff: Annotated[int, Meta(ge=2, le=10**7, description="A phrase must first stand among so many words.")] = 3000
    window: Annotated[int, Meta(ge=2, le=10**4, description="Phrases fewer tokens apart than this are linked.")] = 1500
    damping: Damping = 0.85
    max_words: MaxWords = 6
    max_candidates: Annotated[int, Meta(ge=1, le=3000, description="The phrases with the best TF-IDF are kept.")] = 100

    def count(self, papers: Papers) -> PhraseShard:
        return PhraseShard.of(papers, 1, self.tagger)

    def merge(self, shards: Iterable[PhraseShard]) -> Frequencies:
        return Frequencies.merged(shards)

    def rank(self, batch: Batch, learned: Frequencies) -> Ranking:
        candidates = Candidates.of(batch, stretches(batch, is_nominal(batch.tag), self.max_words))
        if not len(batch.terms.vocabulary):
            candidates = candidates.only(candidates.count >= _least_count(batch)[candidates.doc])
        candidates = candidates.best(candidates.count * learned.idf(batch, candidates), self.max_candidates)

        subsumed = sum_by(candidates.of_mention, candidates.mentions.inside(candidates.mentions), len(candidates))
        first_occurrence = np.maximum(np.log(self.cutoff / (1 + batch.word_position[candidates.first.start])), 0)
        weight = (candidates.count - subsumed) * learned.idf(batch, candidates)
        weight *= first_occurrence * np.sqrt(candidates.first.length)
        candidates, weight = candidates.only(weight > 0), weight[weight > 0]

        def score(doc: int, rows: slice) -> Floats:
            nearness = sum_over_pairs(candidates, rows, lambda gap: np.log(np.maximum(self.window / gap, 1)))
            pairs = sum_over_pairs(candidates, rows, lambda gap: (gap < self.window) * 1.0)
            edges = nearness / np.maximum(pairs, 1) * np.outer(weight[rows], weight[rows])
            np.fill_diagonal(edges, 0)
            return dense_pagerank(edges, np.full(len(edges), 1 / len(edges)), self.damping)

        return Ranking(candidates, candidates.for_each_document(score))


def _least_count(batch: Batch) -> Ints:
    """The mentions that a phrase needs in a short, a medium and a long text."""
    words = sum_by(batch.doc, is_word(batch.tag), len(batch))
    return np.select([words > 4000, words > 1500], [5, 2], 1)
