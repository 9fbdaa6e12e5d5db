"""A library's papers and keywords, held so that any record's own share can be taken out again."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Self

import numpy as np
from msgspec import Struct

from keymill import papers
from keymill.records import Record, subject_keywords
from keymill.text.arrays import Floats, Ints, Keys, KeyTable, Lists, owners, pick, total_for, within
from keymill.text.batch import Batch, in_batches
from keymill.text.terms import phrase_keys


class Papers(Struct, frozen=True):
    """Each paper of a library once, in an order that does not depend on the input's."""

    records: list[Record]
    fingerprints: list[list[int]]

    @classmethod
    def of(cls, library: Sequence[Record]) -> Self:
        found = []
        for members in papers.group(library):
            copies = [library[position] for position in members]
            prints = sorted({digest for copy in copies for digest in papers.fingerprints(copy)})
            found.append((prints, papers.merge(copies)))
        found.sort(key=lambda pair: (pair[0], pair[1].abstract, pair[1].keywords))
        return cls([record for _, record in found], [prints for prints, _ in found])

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

    def find(self, doc: Ints, keys: Keys) -> tuple[Ints, Ints]:
        owner, paper = self.papers.expand(self.keys.find(keys))
        return doc[owner], paper

    def own(self, records: Sequence[Record]) -> Own:
        doc, paper = self.find(*flatten([papers.fingerprints(record) for record in records] if len(self.keys) else []))
        pairs = np.unique((doc << 32) + paper)
        return Own(pairs >> 32, pairs & 0xFFFFFFFF)


class Keywords(Struct, frozen=True):
    """Which papers chose which keywords. Keywords that are equal after stemming are one."""

    table: KeyTable
    count: Ints
    of_paper: Lists

    @classmethod
    def of(cls, records: Sequence[Record]) -> Self:
        chosen = [subject_keywords(record) for record in records]
        paper = owners(np.array([len(keywords) for keywords in chosen], np.int64))
        keys = phrase_keys(list(chain.from_iterable(chosen)))
        paper, keys = paper[keys != 0], keys[keys != 0]
        table = KeyTable.of(keys)
        pairs = np.unique((paper << 32) + table.find(keys))
        rows = pairs & 0xFFFFFFFF
        count = np.bincount(rows, minlength=len(table)).astype(np.int32)
        return cls(table, count, Lists.of(pairs >> 32, rows, len(records)))

    def count_for(self, doc: Ints, keys: Keys, own: Own) -> Floats:
        """How many papers, other than the document's own, chose each phrase."""
        pair, rows = self.of_paper.expand(own.paper)
        own_count = total_for(within(doc, keys), within(own.doc[pair], self.table.keys[rows]))
        return pick(self.count, self.table.find(keys)) - own_count

    def total_for(self, docs: int, own: Own) -> Ints:
        """For each document, how many keywords all other papers chose."""
        pair, _ = self.of_paper.expand(own.paper)
        return len(self.of_paper.items) - np.bincount(own.doc[pair], minlength=docs)


def flatten(lists: Sequence[Sequence[int]]) -> tuple[Ints, Keys]:
    """Lists of signed digests as two arrays: the number of the list, and the key."""
    sizes = np.fromiter(map(len, lists), np.int64, len(lists))
    return owners(sizes), np.fromiter(chain.from_iterable(lists), np.int64).view(np.uint64)
