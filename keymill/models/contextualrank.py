"""ContextualRank. Equation numbers are its paper's."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from scipy.sparse import csr_array

from keymill.models.embedding import EmbeddingMethod
from keymill.models.graphs import dense_pagerank
from keymill.models.method import Damping, MaxCandidates, MaxWords, MinWords, Ranking
from keymill.models.vectors import Vectors
from keymill.text.arrays import Floats, Ints, sum_by
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, noun_phrases

_PAIRS_AT_ONCE = 2000


class ContextualRank(EmbeddingMethod, frozen=True):
    """PageRank over noun phrases, linked by how alike they and their sentences are, and biased toward early ones."""

    paper = "ContextualRank, with hierarchical topic modelling"

    context: Annotated[Literal["sentence", "paragraph"], Meta(description="A phrase's context.")] = "sentence"
    context_weight: Annotated[float, Meta(ge=0, le=1, description="λ, the share of context in a link.")] = 0.05
    damping: Damping = 0.95
    min_words: MinWords = 2
    max_words: MaxWords = 10
    max_candidates: MaxCandidates = 300

    def rank(self, batch: Batch, learned: Vectors) -> Ranking:
        mentions = noun_phrases(batch, self.max_words, self.min_words)  # eq. 1
        candidates = Candidates.of(batch, mentions).commonest(self.max_candidates)
        phrases = learned.of_phrases(candidates.first.texts(batch))
        opens = batch.opens_sentence if self.context == "sentence" else batch.opens_paragraph
        texts, context_of_mention = batch.passages(opens, candidates.mentions.start)
        contexts = learned.of(texts)
        bias = position_bias(candidates.of_mention, batch.word_position[candidates.mentions.start] + 1)

        def score(doc: int, rows: slice) -> Floats:
            mentioned = candidates.mentions_of(rows)
            phrase, context = candidates.of_mention[mentioned] - rows.start, context_of_mention[mentioned]
            own = contexts[context[0] : context[-1] + 1]
            conceptual = np.maximum(phrases[rows] @ phrases[rows].T, 0)  # eq. 2
            contextual = np.maximum(context_similarity(phrase, context - context[0], own), 0)
            weights = (1 - self.context_weight) * conceptual + self.context_weight * contextual  # eq. 4
            np.fill_diagonal(weights, 0)
            return dense_pagerank(weights, bias[rows], self.damping)  # eq. 5

        return Ranking(candidates, candidates.for_each_document(score))


def context_similarity(phrase: Ints, context: Ints, vectors: Floats) -> Floats:
    """Eq. 3, from each mention's phrase and context: the mean cosine over the pairs of two phrases' contexts.

    The cosines of all ordered pairs add up to the product of the two sums of vectors. That counts a pair twice
    if both phrases are in both of its contexts, so half of those pairs' cosines are taken out again.
    """
    stands_in = csr_array((np.ones(len(phrase), bool), (phrase, context))).astype(np.float32)
    sums, sizes = stands_in @ vectors, np.diff(stands_in.indptr)
    shared = (stands_in @ stands_in.T).toarray()
    total, pairs = sums @ sums.T, np.outer(sizes, sizes) - shared * (shared - 1) / 2
    twice = np.argwhere(np.triu(shared > 1, 1))
    for start in range(0, len(twice), _PAIRS_AT_ONCE):
        one, other = twice[start : start + _PAIRS_AT_ONCE].T
        common = stands_in[one].multiply(stands_in[other]) @ vectors
        total[one, other] -= (np.square(common).sum(axis=1) - shared[one, other]) / 2
        total[other, one] = total[one, other]
    similarity: Floats = total / pairs
    return similarity


def position_bias(phrase: Ints, position: Ints) -> Floats:
    """Eq. 6, from each mention's phrase and position: the mean of the inverse positions."""
    return sum_by(phrase, 1 / position, 0) / np.bincount(phrase)
