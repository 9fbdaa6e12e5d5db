"""Z. Liu et al., "Automatic Keyphrase Extraction via Topic Decomposition", EMNLP 2010."""

from collections.abc import Iterable
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from keymill.models import lda
from keymill.models.counting import CountingMethod
from keymill.models.graphs import WordGraph, pagerank
from keymill.models.library import Papers
from keymill.models.method import Damping, MaxWords, Ranking, Window
from keymill.models.shelf import Shelf, WordShard, term_counts
from keymill.text.arrays import Floats, KeyTable, pick, sum_rows_by
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, noun_phrases
from keymill.text.tags import is_nominal

_MOST_PAPERS = 20_000
"""A larger library is sampled."""


class TopicModel(Struct, frozen=True):
    terms: KeyTable
    weights: Floats
    topics_of_word: Floats
    """p(topic | word)."""


class TopicalPageRank(CountingMethod, frozen=True):
    """PageRank over nouns and adjectives, biased toward the words of the text's topics in the library."""

    paper = "Liu et al., Topical PageRank, EMNLP 2010"
    learned = TopicModel
    counted = WordShard

    topics: Annotated[int, Meta(ge=2, le=500, description="The topics that LDA finds in the library.")] = 50
    window: Window = 10
    damping: Damping = 0.3
    max_words: MaxWords = 10

    def count(self, papers: Papers) -> WordShard:
        return WordShard.of(papers, self.tagger)

    def merge(self, shards: Iterable[WordShard]) -> TopicModel:
        shelf = Shelf.merged(shards)
        counts = shelf.counts()[:_MOST_PAPERS]  # In the order of their digests, so at random.
        shared = np.flatnonzero(np.bincount(counts.indices) > 1)
        of_word = lda.train(counts[:, shared], self.topics)
        smoothed = of_word + 0.01
        terms = KeyTable.of(shelf.terms.keys[shared])
        return TopicModel(terms, lda.word_weights(of_word), smoothed / smoothed.sum(axis=1, keepdims=True))

    def rank(self, batch: Batch, learned: TopicModel) -> Ranking:
        """The paper runs PageRank for each topic and mixes the results. It is linear, so mixing the biases is equal."""
        graph = WordGraph.of(batch, is_nominal(batch.tag), self.window)
        topics_of_document = lda.infer(term_counts(batch, learned.terms), learned.weights)
        preference = pick(learned.topics_of_word, learned.terms.find(graph.key), 1 / self.topics)
        mixture = topics_of_document / np.maximum(sum_rows_by(graph.doc, preference, len(batch)), 1e-30)
        bias = (preference * mixture[graph.doc]).sum(axis=1)
        score = pagerank(graph.edges, graph.doc, bias, self.damping)
        candidates = Candidates.of(batch, noun_phrases(batch, self.max_words))
        return Ranking(candidates, candidates.sum_over_words(graph.to_tokens(score, batch)))
