"""X. Wan and J. Xiao, "Single Document Keyphrase Extraction Using Neighborhood Knowledge", AAAI 2008."""

from typing import Any

import numpy as np

from keymill.models.graphs import WordGraph, pagerank
from keymill.models.method import Damping, MaxWords, Method, Ranking, Window
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, noun_phrases
from keymill.text.tags import is_nominal


class SingleRank(Method, frozen=True):
    """PageRank over nouns and adjectives, weighted by how often they stand near each other."""

    paper = "Wan and Xiao, SingleRank, AAAI 2008"

    window: Window = 10
    damping: Damping = 0.85
    max_words: MaxWords = 10

    def rank(self, batch: Batch, learned: Any) -> Ranking:
        return rank_by_words(
            batch, WordGraph.of(batch, is_nominal(batch.tag), self.window), self.damping, self.max_words
        )


def rank_by_words(batch: Batch, graph: WordGraph, damping: float, max_words: int) -> Ranking:
    """Each noun phrase scores the sum of its words' PageRank."""
    score = pagerank(graph.edges, graph.doc, np.ones(len(graph.doc)), damping)
    candidates = Candidates.of(batch, noun_phrases(batch, max_words, mixed=True))
    return Ranking(candidates, candidates.sum_over_words(graph.to_tokens(score, batch)))
