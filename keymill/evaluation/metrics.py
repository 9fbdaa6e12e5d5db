"""Precision, recall and F1 at k, by exact match after stemming, averaged over records."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Self

from msgspec import Struct, field

from keymill.models.recipe import Recipe
from keymill.records import Record, Result, subject_keywords

CUTOFFS = (5, 10, 15)


@cache
def _stemmer() -> Callable[[str], str]:
    """NLTK's Porter stemmer, which published scores use. Importing it takes a second."""
    from nltk.stem.porter import PorterStemmer

    return lru_cache(maxsize=1 << 18)(PorterStemmer().stem)


def normalise(phrase: str) -> str:
    return " ".join(map(_stemmer(), re.findall(r"\w+", phrase.lower())))


class Scores(Struct, frozen=True):
    k: int
    precision: float = 0.0
    recall: float = 0.0
    f1: float = 0.0

    def __add__(self, other: "Scores") -> "Scores":
        return Scores(self.k, self.precision + other.precision, self.recall + other.recall, self.f1 + other.f1)

    def __truediv__(self, count: int) -> "Scores":
        return Scores(self.k, self.precision / count, self.recall / count, self.f1 / count)


class Tally(Struct):
    """Sums over records. Tallies of several batches add up to that of the whole."""

    scored: int = 0
    without_gold: int = 0
    failed: int = 0
    """Scored records on which the method failed. They count as zero."""
    sums: list[Scores] = field(default_factory=lambda: [Scores(k) for k in CUTOFFS])
    trained_on: int = 0
    """Scored records that a model shipped with the method has learned from."""

    @classmethod
    def of(cls, recipe: Recipe, records: Sequence[Record], results: Iterable[Result]) -> Self:
        tally = cls(trained_on=recipe.build().trained_on([record for record in records if record.keywords]))
        for record, result in zip(records, results, strict=True):
            tally.add(subject_keywords(record), result)
        return tally

    def add(self, gold: Sequence[str], result: Result) -> None:
        wanted = set(map(normalise, gold)) - {""}
        if not wanted:
            self.without_gold += 1
            return
        self.scored += 1
        self.failed += result.status == "failed"
        predicted = list(dict.fromkeys(normalise(keyphrase.phrase) for keyphrase in result.keyphrases))
        for row, k in enumerate(CUTOFFS):
            hits = len(wanted.intersection(predicted[:k]))
            # Precision divides by k, so that a short answer gains nothing.
            self.sums[row] += Scores(k, hits / k, hits / len(wanted), 2 * hits / (k + len(wanted)))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.scored + other.scored,
            self.without_gold + other.without_gold,
            self.failed + other.failed,
            [mine + theirs for mine, theirs in zip(self.sums, other.sums, strict=True)],
            self.trained_on + other.trained_on,
        )

    @property
    def means(self) -> list[Scores]:
        return [total / max(self.scored, 1) for total in self.sums]
