"""R. Alzaidy, C. Caragea and C. Giles, "Bi-LSTM-CRF Sequence Labeling for Keyphrase Extraction …", WWW 2019."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from keymill.models.library import keyword_keys
from keymill.models.method import Ranking
from keymill.models.neural.inputs import LONGEST, READ, candidates_of, commonest, read, read_tokens
from keymill.models.neural.method import NeuralMethod
from keymill.models.trained import check_enough
from keymill.models.vectors import VectorStore
from keymill.records import Record
from keymill.text.arrays import Floats, Ints, KeyTable, max_by, total_for, within
from keymill.text.batch import Batch
from keymill.text.candidates import Mentions, ngrams

if TYPE_CHECKING:
    from keymill.models.neural.tagger import Tagger

OUTSIDE, BEGINS, INSIDE = range(3)


class Labeller(Struct, frozen=True):
    words: KeyTable
    weights: bytes


class BiLSTMCRF(NeuralMethod, frozen=True):
    """A network, trained on the library, that labels each word as part of a keyphrase or not."""

    paper = "Alzaidy, Caragea and Giles, Bi-LSTM-CRF, WWW 2019"
    learned = Labeller

    def fit(self, library: Sequence[Record]) -> Labeller:
        teachers = self.sample(library)
        from keymill.models.neural.tagger import Tagger
        from keymill.models.neural.training import train

        words, examples = commonest(batch.key[batch.position < READ] for batch in self.batches(teachers)), []
        for batch in self.batches(teachers):
            tokens, labels = read(batch, words), _labels(batch)
            examples += [(tokens[own].copy(), labels[own].copy()) for own in read_tokens(batch) if labels[own].any()]
        check_enough(examples, "a keyword that stands in their title or abstract")
        return Labeller(words, train(lambda: Tagger(len(words), self.size), examples, self))

    def load(self, fitted: bytes | None, store: VectorStore | None) -> tuple[KeyTable, "Tagger"]:
        learned: Labeller = super().load(fitted, store)
        from keymill.models.neural.tagger import Tagger
        from keymill.models.neural.training import restored

        return learned.words, restored(Tagger(len(learned.words), self.size), learned.weights)

    def rank(self, batch: Batch, learned: tuple[KeyTable, "Tagger"]) -> Ranking:
        """A phrase scores the probability that exactly it is labelled, at its likeliest mention."""
        words, tagger = learned
        tokens, candidates = read(batch, words), candidates_of(batch)
        marginal, step = np.zeros((len(tokens), 3)), np.zeros((len(tokens) + 1, 3, 3))
        for own in read_tokens(batch):
            if own.stop > own.start:
                marginal[own], step[own] = tagger.chain(tokens[own])
        step[batch.bounds] = 0
        chance = span_probability(candidates.mentions, marginal, step)
        return Ranking(candidates, max_by(candidates.of_mention, chance, len(candidates)))


def span_probability(spans: Mentions, marginal: Floats, step: Floats) -> Floats:
    """That the first token begins a phrase, the others are inside it, and the next one is not."""
    chance: Floats = marginal[spans.start, BEGINS]
    for offset in range(1, spans.length.max(initial=0) + 1):
        rows = np.flatnonzero(spans.length >= offset)
        goes_on = step[spans.start[rows] + offset, INSIDE if offset > 1 else BEGINS, INSIDE]
        chance[rows] *= np.where(spans.length[rows] > offset, goes_on, 1 - goes_on)
    return chance


def _labels(batch: Batch) -> Ints:
    """Where keywords overlap, the longer one is labelled."""
    chosen, labels = keyword_keys(batch.records), np.zeros(len(batch.doc), np.int8)
    for found in reversed(list(ngrams(batch, LONGEST))):
        found = found[total_for(within(batch.doc[found.start], found.key), within(chosen.owner, chosen.keys)) > 0]
        for start, last in zip(found.start.tolist(), found.last.tolist(), strict=True):
            if not labels[start : last + 1].any():
                labels[start], labels[start + 1 : last + 1] = BEGINS, INSIDE
    return labels
