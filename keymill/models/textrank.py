"""R. Mihalcea and P. Tarau, "TextRank: Bringing Order into Texts", EMNLP 2004."""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from keymill.models.graphs import WordGraph, pagerank
from keymill.models.method import Damping, MaxWords, Method, Ranking, Window
from keymill.text.arrays import Flags, Floats, best_first, places
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, noun_phrases
from keymill.text.tags import is_nominal


class TextRank(Method, frozen=True):
    """PageRank over neighbouring nouns and adjectives, without weights."""

    paper = "Mihalcea and Tarau, TextRank, EMNLP 2004"

    window: Window = 2
    damping: Damping = 0.85
    keep: Annotated[
        float, Meta(ge=0.01, le=1, description="The share of the words that may be in a phrase; 0.33 in the paper.")
    ] = 1.0
    max_words: MaxWords = 10

    def rank(self, batch: Batch, learned: Any) -> Ranking:
        graph = WordGraph.of(batch, is_nominal(batch.tag), self.window)
        score = pagerank(graph.unweighted(), graph.doc, np.ones(len(graph.doc)), self.damping)
        kept = graph.to_tokens(self._best(graph, score).astype(np.float64), batch) > 0 if self.keep < 1 else True
        candidates = Candidates.of(batch, noun_phrases(batch, self.max_words, mixed=True, among=kept))
        return Ranking(candidates, candidates.sum_over_words(graph.to_tokens(score, batch)))

    def _best(self, graph: WordGraph, score: Floats) -> Flags:
        order = best_first(graph.doc, score)
        best = np.empty(len(order), bool)
        best[order] = places(graph.doc[order]) < self.keep * np.bincount(graph.doc)[graph.doc[order]]
        return best
