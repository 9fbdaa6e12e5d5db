"""R. Campos et al., "YAKE! Keyword extraction from single documents using multiple local features", 2020."""

from typing import Any, Self

import numpy as np
from msgspec import Struct

from keymill.models.method import MaxWords, Method, Ranking
from keymill.text.arrays import Flags, Floats, Ints, max_by, number, offsets, shifted, sum_by, within
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, Mentions, ngrams
from keymill.text.tags import Tag, is_content, is_word
from keymill.text.tokens import Case


class _Terms(Struct, frozen=True):
    """Each document's distinct tokens."""

    of_token: Ints
    doc: Ints
    count: Ints
    stop: Flags

    @classmethod
    def of(cls, batch: Batch) -> Self:
        of_token, first = number(within(batch.doc, batch.key))
        count = np.bincount(of_token[is_word(batch.tag)], minlength=len(first))
        return cls(of_token, batch.doc[first], count, ~is_content(batch.tag[first]))

    def total(self, token_values: Flags) -> Floats:
        return sum_by(self.of_token, token_values, len(self.doc))


class _Bigrams(Struct, frozen=True):
    """Pairs of neighbouring words."""

    left: Ints
    right: Ints
    count: Ints
    ending_at: Floats
    """For each token, how often its term follows that of the token before."""

    @classmethod
    def of(cls, batch: Batch, terms: _Terms) -> Self:
        numeric = batch.tag == Tag.NUMBER
        second = np.flatnonzero(batch.joins & ~numeric & ~shifted(numeric, -1, False))
        left, right = terms.of_token[second - 1], terms.of_token[second]
        pair, first = number((left << 32) + right)
        count, ending_at = np.bincount(pair), np.zeros(len(batch.doc))
        ending_at[second] = count[pair]
        return cls(left[first], right[first], count, ending_at)

    def variety(self, side: Ints, terms: int) -> Floats:
        """For each term on one side, its distinct neighbours as a share of all its neighbours."""
        return np.bincount(side, minlength=terms) / np.maximum(sum_by(side, self.count, terms), 1)


class YAKE(Method, frozen=True):
    """N-grams whose words are frequent, early, capitalised, widespread and in a steady context."""

    paper = "Campos et al., YAKE!, Information Sciences 2020"

    max_words: MaxWords = 3

    def rank(self, batch: Batch, learned: Any) -> Ranking:
        mentions = Mentions.union(*ngrams(batch, self.max_words))
        candidates = Candidates.of(batch, mentions[mentions.sum_over_words(batch.tag == Tag.NUMBER) == 0])
        terms = _Terms.of(batch)
        bigrams = _Bigrams.of(batch, terms)
        score = _term_scores(batch, terms, bigrams)[terms.of_token]

        # A stop word inside a phrase costs the more, the less it is bound to the words on its sides.
        count = np.maximum(terms.count, 1)[terms.of_token]
        entered = bigrams.ending_at / shifted(count, -1, 1)
        unbound = 1 - entered * shifted(bigrams.ending_at / count, 1, 0)
        stop = ~is_content(batch.tag)
        product = np.exp(candidates.sum_over_words(np.log(np.where(stop, 1 + unbound, score))))
        total = np.maximum(1 + candidates.sum_over_words(np.where(stop, -unbound, score)), 0.01)
        # The paper's score is product / (count · total), and is best when lowest.
        return Ranking(candidates, candidates.count * total / product)


def _term_scores(batch: Batch, terms: _Terms, bigrams: _Bigrams) -> Floats:
    """S(t), from the paper's five features."""
    count, doc, size = np.maximum(terms.count, 1), terms.doc, len(terms.doc)
    acronyms = terms.total(batch.case == Case.UPPER)
    capitalised = terms.total((batch.case == Case.CAPITALISED) & ~batch.opens_sentence)
    casing = np.maximum(acronyms, capitalised) / (1 + np.log(count))

    median, spread = _sentences(batch, terms)
    position = np.log(np.log(3 + median))

    words = np.maximum(sum_by(doc, ~terms.stop, len(batch)), 1)
    mean, square = (sum_by(doc, ~terms.stop * count**power, len(batch)) / words for power in (1, 2))
    frequency = count / np.maximum(mean + np.sqrt(np.maximum(square - mean**2, 0)), 1)[doc]

    variety = bigrams.variety(bigrams.left, size) + bigrams.variety(bigrams.right, size)
    relatedness = 1 + variety * count / max_by(doc, count, len(batch))[doc]
    score: Floats = relatedness * position / (casing + frequency / relatedness + spread / relatedness)
    return score


def _sentences(batch: Batch, terms: _Terms) -> tuple[Floats, Floats]:
    """For each term, the median number of the sentences that hold it, and their share of all sentences."""
    pairs = np.unique((terms.of_token << 32) + batch.sentence)
    sentence, bounds = pairs & 0xFFFFFFFF, offsets(np.bincount(pairs >> 32))
    start, held = bounds[:-1], np.diff(bounds)
    median = (sentence[start + (held - 1) // 2] + sentence[start + held // 2]) / 2
    return median, held / (1 + max_by(batch.doc, batch.sentence, len(batch)))[terms.doc]
