"""Hierarchical topic modelling, from ContextualRank's paper. `hierarchy` has its equations."""

from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from keymill.models.contextualrank import ContextualRank
from keymill.models.embedding import EmbeddingMethod
from keymill.models.hierarchy import hierarchy, subtree_sums
from keymill.models.method import Ranking
from keymill.models.multipartiterank import MultipartiteRank
from keymill.models.positionrank import PositionRank
from keymill.models.vectors import Vectors
from keymill.text.arrays import Floats, Ints, places, top, total_for, within
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, Mentions

_METHODS = (MultipartiteRank(), PositionRank(min_words=2, max_words=4, window=8), ContextualRank())


class Forest(NamedTuple):
    candidates: Candidates
    parent: Ints
    """Each candidate's row in `candidates`, or -1 for a root."""
    score: Floats
    """The votes for a candidate and for all below it."""


class HTM(EmbeddingMethod, frozen=True):
    """A record's topics: the roots of a forest over three methods' phrases, each under the one most like it."""

    paper = ContextualRank.paper

    beta: Annotated[float, Meta(ge=0, le=1, description="β, the share of the weakest links that is dropped.")] = 0.7
    each: Annotated[int, Meta(ge=1, le=200, description="Phrases taken from each of the three methods.")] = 15

    def rank(self, batch: Batch, learned: Vectors) -> Ranking:
        candidates, parent, score = self.forest(batch, learned)
        return Ranking(candidates.only(parent < 0), score[parent < 0])

    def forest(self, batch: Batch, vectors: Vectors) -> Forest:
        candidates, votes = self._topic_candidates(batch, vectors)
        phrases = vectors.of_phrases(candidates.first.texts(batch))

        def parents(doc: int, rows: slice) -> Floats:
            order = rows.start + np.argsort(-votes[rows], kind="stable")
            above = hierarchy(phrases[order] @ phrases[order].T, self.beta)  # eqs. 7 to 9
            return np.where(above < 0, -1.0, order[above])[np.argsort(order)]

        parent = candidates.for_each_document(parents).astype(np.int64)
        return Forest(candidates, parent, subtree_sums(parent, votes))

    def _topic_candidates(self, batch: Batch, vectors: Vectors) -> tuple[Candidates, Floats]:
        """The methods' best phrases, each once. The paper does not order them; here a method votes 1 / rank."""
        mentions, keys, given = [], [], []
        for method in _METHODS:
            ranking = method.rank(batch, vectors)
            best = top(ranking.doc, ranking.score, self.each)
            mentions.append(ranking.candidates.best(ranking.score, self.each).mentions)
            keys.append(within(ranking.doc, ranking.candidates.key)[best])
            given.append(1 / (places(ranking.doc[best]) + 1))
        candidates = Candidates.of(batch, Mentions.union(*mentions))
        votes = total_for(within(candidates.doc, candidates.key), np.concatenate(keys), np.concatenate(given))
        return candidates.only(votes > 0), votes[votes > 0] / len(_METHODS)
