"""A. Bougouin, F. Boudin and B. Daille, "TopicRank: Graph-Based Topic Ranking for Keyphrase Extraction", 2013."""

from typing import Any

import numpy as np

from keymill.models.clusters import Threshold, closeness, cluster
from keymill.models.graphs import dense_pagerank
from keymill.models.method import Damping, MaxCandidates, MaxWords, Method, Ranking
from keymill.text.arrays import Floats, number
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, noun_phrases


class TopicRank(Method, frozen=True):
    """PageRank over groups of noun phrases that share words. Each group gives its first phrase."""

    paper = "Bougouin, Boudin and Daille, TopicRank, IJCNLP 2013"

    threshold: Threshold = 0.74
    damping: Damping = 0.85
    max_words: MaxWords = 10
    max_candidates: MaxCandidates = 300

    def rank(self, batch: Batch, learned: Any) -> Ranking:
        candidates = Candidates.of(batch, noun_phrases(batch, self.max_words, mixed=True)).commonest(
            self.max_candidates
        )

        def score(doc: int, rows: slice) -> Floats:
            topic, first = number(cluster(batch, candidates, rows, self.threshold))
            member = np.eye(len(first))[topic]
            weights = member.T @ closeness(candidates, rows) @ member  # eqs. 1 and 2
            np.fill_diagonal(weights, 0)
            scores = np.zeros(len(topic))
            scores[first] = dense_pagerank(weights, np.full(len(first), 1 / len(first)), self.damping)  # eq. 3
            return scores

        scores = candidates.for_each_document(score)
        return Ranking(candidates.only(scores > 0), scores[scores > 0])
