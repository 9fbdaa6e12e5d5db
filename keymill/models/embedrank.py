"""K. Bennani-Smires et al., "Simple Unsupervised Keyphrase Extraction using Sentence Embeddings", CoNLL 2018."""

import numpy as np

from keymill.models.embedding import Diversity, EmbeddingMethod, marginal_relevance
from keymill.models.method import MaxCandidates, MaxWords, Ranking
from keymill.models.vectors import Vectors
from keymill.text.arrays import Floats
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, noun_phrases
from keymill.text.tags import is_nominal


class EmbedRank(EmbeddingMethod, frozen=True):
    """Noun phrases whose embeddings are near that of the text's nouns and adjectives, and far from each other's."""

    paper = "Bennani-Smires et al., EmbedRank, CoNLL 2018"

    diversity: Diversity = 0.5
    max_words: MaxWords = 10
    max_candidates: MaxCandidates = 500

    def rank(self, batch: Batch, learned: Vectors) -> Ranking:
        candidates = Candidates.of(batch, noun_phrases(batch, self.max_words)).commonest(self.max_candidates)
        phrases = learned.of_phrases(candidates.first.texts(batch))
        documents = learned.of_phrases(batch.words_of_documents(is_nominal(batch.tag)))

        def score(doc: int, rows: slice) -> Floats:
            relevance = _standardised(phrases[rows] @ documents[doc])
            return marginal_relevance(relevance, _likeness(phrases[rows]), self.diversity)  # eq. 2

        return Ranking(candidates, candidates.for_each_document(score))


def _standardised(cosines: Floats) -> Floats:
    """Eq. 3, for each column. Its first step is a shift and a scaling, which the second undoes."""
    standard: Floats = 0.5 + (cosines - cosines.mean(axis=0)) / np.maximum(cosines.std(axis=0), 1e-4)
    return standard


def _likeness(phrases: Floats) -> Floats:
    """Column j holds each phrase's cosine with phrase j, standardised among the phrases other than j."""
    count = len(phrases)
    likeness, others = np.zeros((count, count)), ~np.eye(count, dtype=bool)
    if count > 1:
        cosines = (phrases @ phrases.T)[others].reshape(count, count - 1)
        likeness[others] = _standardised(cosines.T).T.ravel()
    return likeness.T
