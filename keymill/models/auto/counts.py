"""How many papers mention each phrase, and how many chose it as a keyword."""

from typing import Self

import numpy as np
from msgspec import Struct

from keymill.models.auto.corpus import Corpus, Phrases, Role
from keymill.models.spools import KeyCounter
from keymill.text.arrays import Array, Flags, Floats, Ints, Keys, KeyTable, pick

FEWEST_MENTIONS = 2
"""Most phrases occur in one paper only. They are not kept, and count as unseen."""
_MOST_PHRASES = 6_000_000
"""A library that has more loses its rarest too, which bounds the memory."""
_ENTRIES_AT_ONCE = 500_000


class Usage(Struct, frozen=True):
    """Numbers of papers, for each of some phrases."""

    mention: Floats
    chose: Floats
    chose_and_mention: Floats
    inside: Floats
    """Have it as a keyword or within one."""
    inside_and_mention: Floats
    start: Floats
    """Have a keyword that starts with it."""
    end: Floats
    recent: Floats
    """Chose it, each paper counting by its recency."""

    @classmethod
    def of(cls, table: Array) -> Self:
        columns = np.ascontiguousarray(table.T, np.float32)
        columns[0] = np.maximum(columns[0] * (columns[0] >= FEWEST_MENTIONS), columns[4])
        return cls(*columns)

    def __getitem__(self, rows: Ints) -> "Usage":
        return Usage(*(getattr(self, name)[rows] for name in self.__struct_fields__))


class Counts(Struct, frozen=True):
    phrases: KeyTable
    table: Array
    """A row for each phrase, with the columns of `Usage`."""
    papers: int
    with_keywords: int

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        mentioned = KeyCounter()
        mentioned.add(corpus.mentioned.key)
        return cls.merged(mentioned, corpus.chosen, recency(corpus.year))

    @classmethod
    def merged(cls, mentioned: KeyCounter, chosen: Phrases, recency: Ints) -> Self:
        keys, mentions = mentioned.counts(FEWEST_MENTIONS, _MOST_PHRASES)
        phrases, paper = KeyTable.of(np.concatenate([keys, chosen.key])), chosen.paper
        table = np.zeros((len(phrases), len(Usage.__struct_fields__)), np.int32)
        table[phrases.find(keys), 0] = mentions
        for start in range(0, len(paper), _ENTRIES_AT_ONCE):
            some = slice(start, start + _ENTRIES_AT_ONCE)
            np.add.at(table, phrases.find(chosen.key[some]), shares(chosen.value[some], recency[paper[some]]))
        return cls(phrases, table, len(recency), int(np.count_nonzero(np.diff(chosen.bounds))))

    def common(self) -> "Counts":
        """Without the phrases that say little, so that the counts are small enough to ship."""
        kept = is_common(self.table)
        return Counts(KeyTable.of(self.phrases.keys[kept]), self.table[kept], self.papers, self.with_keywords)

    def rows(self, keys: Keys) -> Array:
        return pick(self.table, self.phrases.find(keys))


def is_common(table: Array) -> Flags:
    common: Flags = (table[:, 0] >= 3) | (table[:, 3] >= 2) | (table[:, 2] >= 1)
    return common


def shares(roles: Ints, recency: Ints) -> Array:
    """What keyword entries with these roles add to the rows of `Counts.table`."""
    whole, mentioned, start, end = ((roles & role) > 0 for role in (Role.WHOLE, Role.MENTIONED, Role.START, Role.END))
    none = np.zeros(len(roles), np.int32)
    return np.column_stack([none, whole, whole & mentioned, none + 1, mentioned, start, end, whole * recency])


def recency(years: Ints) -> Ints:
    """16 for the library's latest papers, and half as much for every three years before."""
    dated = years[years > 0]
    age = np.where(years > 0, np.quantile(dated, 0.95, method="lower") - years, 0) if len(dated) else years
    return np.ceil(16 * 0.5 ** (np.clip(age, 0, 30) / 3)).astype(np.int32)
