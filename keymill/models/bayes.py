"""Naive Bayes over discretised features of candidates, as KEA and its successors use it."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from scipy.special import entr, expit

from keymill.models.frequencies import Frequencies, PhraseShard
from keymill.models.library import Papers, keyword_keys
from keymill.models.method import Ranking
from keymill.models.trained import TrainedMethod, check_enough
from keymill.records import Record
from keymill.text.arrays import Array, Flags, Floats, total_for, within
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates

COUNTED_WORDS = 4
_MOST_PAPERS = 5000
_MOST_EXAMPLES = 3_000_000
_POSSIBLE_CUTS = 200


class Feature(Struct, frozen=True):
    cuts: Floats
    log_odds: Floats
    """For each interval, log P(it | keyphrase) − log P(it | no keyphrase)."""

    @classmethod
    def of(cls, values: Array, right: Flags) -> Self:
        """A feature of whole numbers has a class for each. One of real numbers is discretised."""
        cuts = discretise(values, right) if values.dtype.kind == "f" else np.unique(values)[1:].astype(np.float64)
        interval = np.searchsorted(cuts, values, "right")
        yes, no = (np.bincount(interval[side], minlength=len(cuts) + 1) + 1 for side in (right, ~right))
        return cls(cuts, np.log(yes / yes.sum()) - np.log(no / no.sum()))


class Classifier(Struct, frozen=True):
    frequencies: Frequencies
    prior: float
    features: list[Feature]


class BayesMethod(TrainedMethod, frozen=True):
    learned = Classifier

    def describe(self, batch: Batch, frequencies: Frequencies) -> tuple[Candidates, list[Array]]:
        """The candidates and their features. The first is TF×IDF, which also breaks ties."""
        raise NotImplementedError

    def fit(self, library: Sequence[Record]) -> Classifier:
        papers = Papers.of(library)
        teachers = Papers(self.teachers(papers)[:_MOST_PAPERS], [])
        frequencies = Frequencies.merged(PhraseShard.of(some, COUNTED_WORDS, self.tagger) for some in papers.shards())
        examples, taught = [], list[int]()
        for batch in teachers.batches(self.tagger):
            (candidates, features), chosen = self.describe(batch, frequencies), keyword_keys(batch.records)
            is_keyword = total_for(within(candidates.doc, candidates.key), within(chosen.owner, chosen.keys)) > 0
            examples.append((is_keyword, *features))
            taught += np.unique(candidates.doc[is_keyword]).tolist()
            if sum(len(part[0]) for part in examples) > _MOST_EXAMPLES:
                break
        check_enough(taught, "a keyword that stands in their text")
        right, *columns = map(np.concatenate, zip(*examples, strict=True))
        prior = math.log(right.sum() / max((~right).sum(), 1))
        return Classifier(frequencies, prior, [Feature.of(column, right) for column in columns])

    def rank(self, batch: Batch, learned: Classifier) -> Ranking:
        """The thesis's eqs. 1 and 2, in log-odds."""
        candidates, columns = self.describe(batch, learned.frequencies)
        log_odds = learned.prior + 0.01 * columns[0] / (1 + columns[0])
        for feature, values in zip(learned.features, columns, strict=True):
            log_odds += feature.log_odds[np.searchsorted(feature.cuts, values, "right")]
        return Ranking(candidates, expit(log_odds))


def tf_idf(batch: Batch, candidates: Candidates, frequencies: Frequencies) -> Floats:
    return candidates.count / _lengths(batch, candidates) * frequencies.idf(batch, candidates, COUNTED_WORDS)


def first_occurrence(batch: Batch, candidates: Candidates) -> Floats:
    """The share of the text that comes before the phrase."""
    return batch.position[candidates.first.start] / _lengths(batch, candidates)


def _lengths(batch: Batch, candidates: Candidates) -> Floats:
    return np.diff(batch.bounds)[candidates.doc].astype(np.float64)


def discretise(values: Floats, right: Flags) -> Floats:
    """Fayyad and Irani's method: cut where the entropy falls most, while that shortens the description."""
    places = np.unique(np.quantile(values, np.linspace(0, 1, _POSSIBLE_CUTS), method="lower"))
    interval = np.searchsorted(places, values, "right") - 1
    counts = np.column_stack([np.bincount(interval[side], minlength=len(places)) for side in (right, ~right)])

    def cuts(start: int, end: int) -> list[int]:
        if end - start < 2:
            return []
        left, whole = np.cumsum(counts[start : end - 1], axis=0), counts[start:end].sum(axis=0)
        remaining = left.sum(axis=1) * _entropy(left) + (whole - left).sum(axis=1) * _entropy(whole - left)
        best, size = int(remaining.argmin()), whole.sum()
        sets = np.array([whole, left[best], whole - left[best]])
        classes = np.count_nonzero(sets, axis=1)
        cost = math.log2(size - 1) + math.log2(max(3 ** classes[0] - 2, 1)) - (classes * _entropy(sets)) @ [1, -1, -1]
        cut = start + best + 1
        return [*cuts(start, cut), cut, *cuts(cut, end)] if size * _entropy(whole) - remaining[best] > cost else []

    found: Floats = places[cuts(0, len(places))]
    return found


def _entropy(counts: Array) -> Floats:
    bits: Floats = entr(counts / counts.sum(axis=-1, keepdims=True)).sum(axis=-1) / math.log(2)
    return bits
