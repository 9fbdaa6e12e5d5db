"""Several methods' measures on some records. The tallies of batches add up to that of the whole, in any order."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Self, TypeVar

import numpy as np
from msgspec import Struct

from keymill.evaluation.matching import Reference, normalise
from keymill.evaluation.metrics import measure
from keymill.evaluation.protocol import GOLD_SETS, Average, Gold, Match, Protocol
from keymill.evaluation.report import Example
from keymill.records import Record, venue_key
from keymill.text.arrays import Floats

T = TypeVar("T")
Answer = Sequence[str] | None
"""A record's phrases, best first; None if the method failed on it."""
EXAMPLES = 5
_YEAR = re.compile(r"\W*\d{2,4}$")


class Group(Struct, frozen=True):
    name: str
    records: int
    sums: list[list[float]]
    """For each method, the compared metric's numerator and denominator."""


class MethodTally(Struct, frozen=True):
    failed: int
    trained_on: int
    sums: dict[Gold, list[list[float]]]
    """For each metric: the sum of its values, of its numerators and of its denominators."""
    extremes: list[Example]


class Tally(Struct, frozen=True):
    records: int
    with_gold: dict[Gold, int]
    classes: list[int]
    methods: list[MethodTally]
    groups: dict[str, dict[str, Group]]
    compared: bytes
    """What `fractions` reads."""

    @classmethod
    def of(
        cls,
        protocol: Protocol,
        records: Sequence[Record],
        answers: Sequence[Sequence[Answer]],
        trained_on: Sequence[int],
    ) -> Self:
        """`answers` and `trained_on` have an item for each method."""
        references = [Reference(record, protocol.match) for record in records]
        with_gold = {gold: [n for n, one in enumerate(references) if one.gold[gold]] for gold in GOLD_SETS}
        scored, column = with_gold[protocol.gold], protocol.metrics.index(protocol.metric)
        methods, compared = [], np.zeros((len(scored), len(answers), 2))
        for method, (given, seen) in enumerate(zip(answers, trained_on, strict=True)):
            lists = [_distinct(answer or (), protocol.match) for answer in given]
            measured = {gold: _measure(protocol, gold, rows, references, lists) for gold, rows in with_gold.items()}
            own = measured[protocol.gold][:, column]
            compared[:, method] = terms(own, protocol.average)
            ranked = sorted(
                zip(values(own).tolist(), ((records[n].id, records[n].title, n) for n in scored), strict=True)
            )
            examples = [
                _example(protocol, records[n], references[n], given[n] or (), score) for score, (*_, n) in _ends(ranked)
            ]
            sums = {gold: np.column_stack([values(f).sum(0), f.sum(0)]).tolist() for gold, f in measured.items()}
            methods.append(MethodTally(sum(given[n] is None for n in scored), seen, sums, examples))
        return cls(
            len(records),
            {gold: len(rows) for gold, rows in with_gold.items()},
            np.sum([(0, 0, 0), *(reference.classes() for reference in references)], axis=0).tolist(),
            methods,
            _groups([records[n] for n in scored], compared),
            compared.astype("<f4").tobytes(),
        )

    @classmethod
    def total(cls, parts: Sequence["Tally"]) -> Self:
        found: dict[str, dict[str, list[Group]]] = {dimension: {} for dimension in parts[0].groups}
        for part in parts:
            for dimension, groups in part.groups.items():
                for key, group in groups.items():
                    found[dimension].setdefault(key, []).append(group)
        return cls(
            sum(part.records for part in parts),
            {gold: sum(part.with_gold[gold] for part in parts) for gold in GOLD_SETS},
            np.sum([part.classes for part in parts], axis=0).tolist(),
            [_method_total(same) for same in zip(*(part.methods for part in parts), strict=True)],
            {
                dimension: {key: _group_total(same) for key, same in groups.items()}
                for dimension, groups in found.items()
            },
            b"".join(part.compared for part in parts),
        )

    def fractions(self) -> Floats:
        """By scored record and method, a numerator and a denominator. The compared metric is their sums' ratio."""
        return np.frombuffer(self.compared, "<f4").reshape(-1, len(self.methods), 2)


def values(fractions: Floats) -> Floats:
    """Each numerator over its denominator; an empty answer has the precision 0."""
    ratios: Floats = fractions[..., 0] / np.maximum(fractions[..., 1], 1)
    return ratios


def terms(fractions: Floats, average: Average) -> Floats:
    """Fractions whose pooled value is the average."""
    return fractions if average == "micro" else np.column_stack([values(fractions), np.ones(len(fractions))])


def _distinct(answer: Sequence[str], match: Match) -> dict[str, str]:
    """The first spelling of each phrase, by its normal form."""
    first: dict[str, str] = {}
    for phrase in answer:
        first.setdefault(normalise(phrase, match), phrase)
    return first


def _measure(
    protocol: Protocol, gold: Gold, rows: Sequence[int], references: Sequence[Reference], lists: Sequence[Iterable[str]]
) -> Floats:
    def phrases(row: int) -> list[str]:
        if gold == "absent":
            answer = list(lists[row])[: protocol.top]
            return [phrase for phrase in answer if not references[row].contains(phrase)]
        return list(lists[row])

    measured = chain.from_iterable(measure(phrases(row), references[row].gold[gold], protocol) for row in rows)
    return np.fromiter(chain.from_iterable(measured), np.float64).reshape(len(rows), len(protocol.metrics), 2)


def _ends(ranked: list[T]) -> list[T]:
    return ranked[:EXAMPLES] + ranked[EXAMPLES:][-EXAMPLES:]


def _example(protocol: Protocol, record: Record, reference: Reference, answer: Sequence[str], score: float) -> Example:
    gold = reference.gold[protocol.gold]
    found = dict(islice(_distinct(answer, protocol.match).items(), protocol.top))
    return Example(
        record.id,
        record.title or " ".join((record.abstract or record.text)[:200].split()[:16]) + " …",
        score,
        [(phrase, normal in gold) for normal, phrase in found.items()],
        [(keyword, normal in found) for normal, keyword in reference.keywords.items() if normal in gold],
    )


def _method_total(parts: Sequence[MethodTally]) -> MethodTally:
    examples = sorted((one for part in parts for one in part.extremes), key=lambda one: (one.score, one.id, one.title))
    return MethodTally(
        sum(part.failed for part in parts),
        sum(part.trained_on for part in parts),
        {gold: np.sum([part.sums[gold] for part in parts], axis=0).tolist() for gold in GOLD_SETS},
        _ends(examples),
    )


def _groups(records: Sequence[Record], compared: Floats) -> dict[str, dict[str, Group]]:
    found: dict[str, dict[str, list[tuple[str, int]]]] = {"topic": {}, "venue": {}, "year": {}}
    for row, record in enumerate(records):
        venue, year = _YEAR.sub("", record.series) or record.venue, str(record.year or "")
        found["topic"].setdefault(record.topic.casefold(), []).append((record.topic, row))
        found["venue"].setdefault(venue_key(venue), []).append((venue, row))
        found["year"].setdefault(year, []).append((year, row))
    return {
        dimension: {
            key: Group(min(members)[0], len(members), compared[[row for _, row in members]].sum(axis=0).tolist())
            for key, members in groups.items()
        }
        for dimension, groups in found.items()
    }


def _group_total(parts: Sequence[Group]) -> Group:
    sums = np.sum([part.sums for part in parts], axis=0).tolist()
    return Group(min(part.name for part in parts), sum(part.records for part in parts), sums)
