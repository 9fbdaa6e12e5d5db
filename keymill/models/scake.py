"""S. Duari and V. Bhatnagar, "sCAKE: Semantic Connectivity Aware Keyword Extraction", Information Sciences 2019."""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from scipy.sparse import csr_array

from keymill.models.method import MaxWords, Method, Ranking
from keymill.text.arrays import Flags, Floats, Ints, sum_by
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, noun_phrases, stretches
from keymill.text.tags import is_nominal


class SCAKE(Method, frozen=True):
    """Early words that lie deep in the graph of neighbouring sentences, and link many of its levels."""

    paper = "Duari and Bhatnagar, sCAKE, Information Sciences 2019"

    max_words: MaxWords = 10
    max_nodes: Annotated[int, Meta(ge=1, le=1000, description="A long text keeps so many of its commonest words.")] = (
        150
    )

    def rank(self, batch: Batch, learned: Any) -> Ranking:
        words = Candidates.grouped(batch, stretches(batch, is_nominal(batch.tag), 1)).commonest(self.max_nodes)
        tokens = words.mentions.start
        position_weight = sum_by(words.of_mention, 1 / (1 + batch.word_position[tokens]), len(words))

        def score(doc: int, rows: slice) -> Floats:
            mentioned = words.mentions_of(rows)
            word, sentence = words.of_mention[mentioned] - rows.start, batch.sentence[tokens[mentioned]]
            return connectivity_score(context_graph(word, sentence))

        token_score = np.zeros(len(batch.doc))
        token_score[tokens] = (words.for_each_document(score) * position_weight)[words.of_mention]
        candidates = Candidates.of(batch, noun_phrases(batch, self.max_words))
        return Ranking(candidates, candidates.sum_over_words(token_score))


def context_graph(word: Ints, sentence: Ints) -> Floats:
    """For each two words, the number of pairs of consecutive sentences that hold both."""
    windows = max(sentence[-1], 1)
    window = np.concatenate([np.maximum(sentence - 1, 0), np.minimum(sentence, windows - 1)])
    holds = csr_array((np.ones(len(window), bool), (window, np.tile(word, 2)))).astype(np.float32)
    weights: Floats = (holds.T @ holds).toarray()
    np.fill_diagonal(weights, 0)
    return weights


def connectivity_score(weights: Floats) -> Floats:
    """The SCScore without its position weight: trussness · semantic strength · semantic connectivity."""
    level = trussness(weights > 0)
    strength = weights @ level
    levels_reached = (weights @ (level[:, None] == np.unique(level)) > 0).sum(axis=1)
    score: Floats = level * strength * levels_reached / max(level.max(), 1)
    return score


def trussness(linked: Flags) -> Ints:
    """For each node the largest k whose k-truss holds it: the subgraph where each edge is in k − 2 triangles."""
    edges, level, k = linked.astype(np.float32), np.zeros(len(linked), np.int64), 2
    while (inside := edges.any(axis=0)).any():
        support = (edges @ edges + 2) * edges
        k = max(k, int(support[edges > 0].min()))
        level[inside] = k
        edges[support <= k] = 0
    return level
