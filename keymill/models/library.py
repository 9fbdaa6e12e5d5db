"""A library's papers and keywords, held so that any record's own share can be taken out again."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Self

import numpy as np
from msgspec import Struct

from keymill import papers
from keymill.records import Record, subject_keywords
from keymill.text.arrays import (
    Floats,
    Ints,
    Keys,
    KeyTable,
    Lists,
    offsets,
    owners,
    pick,
    run_starts,
    total_for,
    within,
)
from keymill.text.batch import Batch, in_batches
from keymill.text.terms import phrase_keys

_SHARD_CHARACTERS = 6_000_000


class KeyLists(Struct, frozen=True):
    """A list of keys for each paper."""

    sizes: Ints
    keys: Keys

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> Self:
        """From signed digests."""
        sizes = np.fromiter(map(len, lists), np.int64, len(lists))
        return cls(sizes, np.fromiter(chain.from_iterable(lists), np.int64).view(np.uint64))

    @classmethod
    def chain(cls, parts: Sequence["KeyLists"]) -> Self:
        return cls(np.concatenate([part.sizes for part in parts]), np.concatenate([part.keys for part in parts]))

    @property
    def owner(self) -> Ints:
        return owners(self.sizes)


def families(fingerprints: KeyLists) -> Ints:
    """For each paper, the least fingerprint of all that may be copies of it. Papers are ordered by this."""
    paper, (distinct, slot) = fingerprints.owner, np.unique(fingerprints.keys.view(np.int64), return_inverse=True)
    family = np.full(len(fingerprints.sizes), len(distinct))
    least = np.arange(len(distinct))
    while True:
        np.minimum.at(family, paper, least[slot])
        if np.array_equal(least[slot], family[paper]):
            found: Ints = np.append(distinct, np.iinfo(np.int64).min)[family]
            return found
        np.minimum.at(least, slot, family[paper])
        least = least[least]


def shard_bounds(family: Ints, characters: Ints) -> list[int]:
    """Where to cut ordered papers, so that each part is a few seconds' work and no family is parted."""
    starts = np.flatnonzero(run_starts(family))
    return [*starts[run_starts(offsets(characters)[starts] // _SHARD_CHARACTERS)].tolist(), len(family)]


class Papers(Struct, frozen=True):
    """Each paper of a library once, in an order that does not depend on the input's."""

    records: list[Record]
    fingerprints: list[list[int]]

    @classmethod
    def of(cls, library: Sequence[Record]) -> Self:
        records, prints = [], []
        for members in papers.group(library):
            copies = [library[position] for position in members]
            prints.append(sorted({digest for copy in copies for digest in papers.fingerprints(copy)}))
            records.append(papers.merge(copies))
        family = families(KeyLists.of(prints)).tolist()
        order = sorted(
            range(len(records)), key=lambda n: (family[n], prints[n], records[n].abstract, records[n].keywords)
        )
        return cls([records[n] for n in order], [prints[n] for n in order])

    def shards(self) -> Iterator["Papers"]:
        """An empty library has one empty shard."""
        characters = np.array([len(r.title) + len(r.abstract) + len(r.text) for r in self.records], np.int64)
        bounds = shard_bounds(np.arange(len(characters)), characters) if self.records else [0, 0]
        return (Papers(self.records[start:end], self.fingerprints[start:end]) for start, end in pairwise(bounds))

    def batches(self, tagger: str) -> Iterator[Batch]:
        """The papers' texts, analysed. An empty library gives one empty batch."""
        return (Batch(some, tagger=tagger) for some in list(in_batches(self.records)) or [[]])


class Own(Struct, frozen=True):
    """Pairs of a batch's record and a library paper that is, or may be, the same paper."""

    doc: Ints
    paper: Ints


class Finder(Struct, frozen=True):
    """A library's papers by their fingerprints, or by other keys."""

    keys: KeyTable
    papers: Lists

    @classmethod
    def of(cls, paper: Ints, keys: Keys) -> Self:
        table = KeyTable.of(keys)
        return cls(table, Lists.of(table.find(keys), paper, len(table)))

    @classmethod
    def of_lists(cls, lists: KeyLists) -> Self:
        return cls.of(lists.owner, lists.keys)

    def find(self, lists: KeyLists) -> tuple[Ints, Ints]:
        """Pairs of a list's number and a paper that has one of its keys."""
        slot, paper = self.papers.expand(self.keys.find(lists.keys))
        return lists.owner[slot], paper

    def own(self, records: Sequence[Record]) -> Own:
        doc, paper = self.find(KeyLists.of([papers.fingerprints(r) for r in records] if len(self.keys) else []))
        pairs = np.unique((doc << 32) + paper)
        return Own(pairs >> 32, pairs & 0xFFFFFFFF)


class Keywords(Struct, frozen=True):
    """Which papers chose which keywords. Keywords that are equal after stemming are one."""

    table: KeyTable
    count: Ints
    of_paper: Lists

    @classmethod
    def of(cls, chosen: KeyLists) -> Self:
        paper, keys = chosen.owner, chosen.keys
        paper, keys = paper[keys != 0], keys[keys != 0]
        table = KeyTable.of(keys)
        pairs = np.unique((paper << 32) + table.find(keys))
        rows = pairs & 0xFFFFFFFF
        count = np.bincount(rows, minlength=len(table)).astype(np.int32)
        return cls(table, count, Lists.of(pairs >> 32, rows, len(chosen.sizes)))

    def count_for(self, doc: Ints, keys: Keys, own: Own) -> Floats:
        """How many papers, other than the document's own, chose each phrase."""
        pair, rows = self.of_paper.expand(own.paper)
        own_count = total_for(within(doc, keys), within(own.doc[pair], self.table.keys[rows]))
        return pick(self.count, self.table.find(keys)) - own_count

    def total_for(self, docs: int, own: Own) -> Ints:
        """For each document, how many keywords all other papers chose."""
        pair, _ = self.of_paper.expand(own.paper)
        return len(self.of_paper.items) - np.bincount(own.doc[pair], minlength=docs)


def keyword_keys(records: Sequence[Record]) -> KeyLists:
    chosen = list(map(subject_keywords, records))
    return KeyLists(np.array(list(map(len, chosen)), np.int64), phrase_keys(list(chain.from_iterable(chosen))))
