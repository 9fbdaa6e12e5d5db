"""F. Boudin, "Unsupervised Keyphrase Extraction with Multipartite Graphs", NAACL 2018."""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from keymill.models.clusters import Threshold, closeness, cluster
from keymill.models.graphs import dense_pagerank
from keymill.models.method import Damping, MaxCandidates, MaxWords, Method, Ranking
from keymill.text.arrays import Floats, Ints, number
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, noun_phrases


class MultipartiteRank(Method, frozen=True):
    """PageRank over noun phrases of different topics, which favours the first phrase of each topic."""

    paper = "Boudin, MultipartiteRank, NAACL 2018"

    threshold: Threshold = 0.74
    alpha: Annotated[float, Meta(ge=0, le=100, description="How much a topic's first phrase is promoted.")] = 1.1
    damping: Damping = 0.85
    max_words: MaxWords = 10
    max_candidates: MaxCandidates = 300

    def rank(self, batch: Batch, learned: Any) -> Ranking:
        candidates = Candidates.of(batch, noun_phrases(batch, self.max_words)).commonest(self.max_candidates)
        position = batch.position[candidates.first.start] + 1

        def score(doc: int, rows: slice) -> Floats:
            topic = cluster(batch, candidates, rows, self.threshold)
            weights = closeness(candidates, rows) * (topic[:, None] != topic)  # eq. 1
            weights = promote_first(weights, topic, position[rows], self.alpha)
            return dense_pagerank(weights, np.full(len(topic), 1 / len(topic)), self.damping)  # eq. 3

        return Ranking(candidates, candidates.for_each_document(score))


def promote_first(weights: Floats, topic: Ints, position: Ints, alpha: float) -> Floats:
    """Eq. 2: a link into a topic's first phrase gains from the links into the topic's other phrases."""
    _, first = number(topic)
    others = topic[:, None] == topic[first]
    others[first] = False
    promoted = weights.copy()
    promoted[:, first] += alpha * np.exp(1 / position[first]) * (weights @ others)
    return promoted
