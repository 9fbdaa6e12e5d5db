"""PositionRank. Equation numbers are those of Eldallal's thesis (see `bibrank`)."""

from typing import Annotated, Any

from msgspec import Meta

from keymill.models.graphs import WordGraph, pagerank
from keymill.models.method import Method, Ranking
from keymill.text.arrays import Floats
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, noun_phrases
from keymill.text.tags import is_nominal

Window = Annotated[int, Meta(ge=2, le=50, description="Words that are fewer tokens apart than this are linked.")]
Damping = Annotated[float, Meta(ge=0.01, le=0.99, description="PageRank's chance of following a link.")]
MaxWords = Annotated[int, Meta(ge=1, le=20, description="Words in the longest noun phrase.")]


class PositionRank(Method, frozen=True):
    """PageRank over a text's nouns and adjectives, biased toward early and frequent ones."""

    paper = "Florescu and Caragea, PositionRank, ACL 2017"

    window: Window = 10
    damping: Damping = 0.85
    max_words: MaxWords = 3

    def rank(self, batch: Batch, learned: Any) -> Ranking:
        candidates = Candidates.of(batch, noun_phrases(batch, self.max_words))
        return Ranking(candidates, candidates.sum_over_words(word_scores(batch, self.window, self.damping)))


def word_scores(batch: Batch, window: int, damping: float) -> Floats:
    """Each token's PositionRank score (eq. 12)."""
    graph = WordGraph.of(batch, is_nominal(batch.tag), window)
    inverse_positions = graph.sum_by_node(1 / (batch.position + 1))
    return graph.to_tokens(pagerank(graph.edges, graph.doc, inverse_positions, damping), batch)
