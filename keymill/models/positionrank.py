"""PositionRank. Equation numbers are those of Eldallal's thesis (see `bibrank`)."""

from typing import Any

from keymill.models.graphs import WordGraph, pagerank
from keymill.models.method import Damping, MaxWords, Method, MinWords, Ranking, Window
from keymill.text.arrays import Floats
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, noun_phrases
from keymill.text.tags import is_nominal


class PositionRank(Method, frozen=True):
    """PageRank over a text's nouns and adjectives, biased toward early and frequent ones."""

    paper = "Florescu and Caragea, PositionRank, ACL 2017"

    window: Window = 10
    damping: Damping = 0.85
    min_words: MinWords = 1
    max_words: MaxWords = 3

    def rank(self, batch: Batch, learned: Any) -> Ranking:
        candidates = Candidates.of(batch, noun_phrases(batch, self.max_words, self.min_words))
        return Ranking(candidates, candidates.sum_over_words(word_scores(batch, self.window, self.damping)))


def word_scores(batch: Batch, window: int, damping: float) -> Floats:
    """Each token's PositionRank score (eq. 12)."""
    graph = WordGraph.of(batch, is_nominal(batch.tag), window)
    inverse_positions = graph.sum_by_node(1 / (batch.position + 1))
    return graph.to_tokens(pagerank(graph.edges, graph.doc, inverse_positions, damping), batch)
