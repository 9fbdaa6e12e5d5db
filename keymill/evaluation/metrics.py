"""One record's measures. Each is a fraction, so that records can be averaged or pooled."""

import math
from bisect import bisect_right
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import filterfalse, pairwise

from keymill.evaluation.protocol import Protocol

Fraction = tuple[float, float]


def measure(phrases: Sequence[str], gold: Collection[str], protocol: Protocol) -> list[Fraction]:
    """The protocol's metrics, in its order. Phrases are normalised and distinct, and there is a gold one.

    Phrases beyond the protocol's `top` count only at O.
    """
    answer = phrases[: protocol.top]
    ranks = [rank for rank, phrase in enumerate(phrases, 1) if phrase in gold]
    fractions: list[Fraction] = []
    for k in (*protocol.ks, len(gold), len(answer)):
        hits = bisect_right(ranks, k)
        fractions += [(hits, k), (hits, len(gold)), (2 * hits, k + len(gold))]

    ranks = ranks[: bisect_right(ranks, len(answer))]
    near = _sharing_a_bigram(answer, gold)
    return [
        *fractions,
        (_best_overlaps(answer, gold), len(gold)),  # the thesis's eq. 20
        (sum(hits / rank for hits, rank in enumerate(ranks, 1)), len(gold)),
        (sum(1 / math.log2(rank + 1) for rank in ranks) / _ideal_gain(min(len(gold), protocol.top)), 1),
        (1 / ranks[0] if ranks else 0, 1),
        (near, len(answer)),  # the ContextualRank paper's eq. 13
        (_harmonic(near), len(answer)),  # and its eq. 14, which first sorts the hits to the front
    ]


def _best_overlaps(answer: Sequence[str], gold: Collection[str]) -> float:
    """The sum, over the gold phrases, of the most words shared with one phrase, as a share of the longer one's."""
    missed = [_words(phrase) for phrase in gold if phrase not in answer]
    predicted = list(map(_words, answer)) if missed else []
    best = [1.0] * (len(gold) - len(missed))
    for words in missed:
        if near := list(filterfalse(words.isdisjoint, predicted)):
            best.append(max([len(words & other) / max(len(words), len(other)) for other in near]))
    return math.fsum(best)


def _sharing_a_bigram(answer: Sequence[str], gold: Collection[str]) -> int:
    """The phrases whose quality (eq. 12) is above 0. It averages precisions from n = 2 up, so a bigram decides."""
    bigrams = frozenset().union(*map(_bigrams, gold))
    return len(answer) - sum(map(bigrams.isdisjoint, map(_bigrams, answer)))


@lru_cache(maxsize=1 << 16)
def _words(phrase: str) -> frozenset[str]:
    return frozenset(phrase.split())


@lru_cache(maxsize=1 << 16)
def _bigrams(phrase: str) -> tuple[tuple[str, str], ...]:
    return tuple(pairwise(phrase.split()))


@lru_cache
def _ideal_gain(hits: int) -> float:
    return sum(1 / math.log2(rank + 1) for rank in range(1, hits + 1))


@lru_cache
def _harmonic(count: int) -> float:
    return sum(1 / rank for rank in range(1, count + 1))
