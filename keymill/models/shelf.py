"""A library's texts as their nouns and adjectives, for the methods that learn from whole papers."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from msgspec import Struct, structs
from scipy.sparse import csr_array

from keymill.models.graphs import Texts
from keymill.models.library import Finder, KeyLists, Papers
from keymill.models.search import Index, Related
from keymill.text.arrays import Floats, Ints, KeyTable, Lists, offsets, owners, places, sum_by
from keymill.text.batch import Batch
from keymill.text.tags import is_nominal

_OPENING_WORDS = 400
"""The nouns and adjectives kept of each paper, about two pages. So a long neighbour costs little more than a short."""


class WordShard(Struct, frozen=True):
    fingerprints: KeyLists
    words: KeyLists
    position: Ints

    @classmethod
    def of(cls, papers: Papers, tagger: str) -> Self:
        words, position = [], []
        for batch in papers.batches(tagger):
            tokens = np.flatnonzero(is_nominal(batch.tag))
            tokens = tokens[places(batch.doc[tokens]) < _OPENING_WORDS]
            words.append(KeyLists(np.bincount(batch.doc[tokens], minlength=len(batch)), batch.key[tokens]))
            position.append(batch.position[tokens].astype(np.int32))
        return cls(KeyLists.of(papers.fingerprints), KeyLists.chain(words), np.concatenate(position))


class Shelf(Struct, frozen=True):
    finder: Finder
    terms: KeyTable
    words: Lists
    """Each paper's terms, in the order of its text."""
    position: Ints
    """Where each of those stands, in tokens."""
    idf: Floats

    @classmethod
    def merged(cls, shards: Iterable[WordShard]) -> Self:
        fingerprints, keys, position = zip(*map(structs.astuple, shards), strict=True)
        terms = KeyTable.of(np.concatenate([np.unique(part.keys) for part in keys]))
        sizes = np.concatenate([part.sizes for part in keys])
        words = Lists(offsets(sizes), np.concatenate([terms.find(part.keys).astype(np.int32) for part in keys]))
        holders = np.bincount(_counts(owners(sizes), words.items, len(sizes), len(terms)).indices)
        idf = np.log((len(sizes) + 1) / holders).astype(np.float32)
        return cls(Finder.of_lists(KeyLists.chain(fingerprints)), terms, words, np.concatenate(position), idf)

    def __len__(self) -> int:
        return len(self.words.bounds) - 1

    def counts(self, batch: Batch | None = None) -> csr_array:
        """How often each record of a batch, or else each paper, has each term."""
        if batch is None:
            return _counts(owners(self.words.sizes), self.words.items, len(self), len(self.terms))
        return term_counts(batch, self.terms)

    def vectors(self, batch: Batch | None = None) -> csr_array:
        """The counts as TF-IDF vectors of length 1."""
        vectors = self.counts(batch)
        row, weight = owners(np.diff(vectors.indptr)), vectors.data * self.idf[vectors.indices]
        vectors.data = (weight / np.sqrt(sum_by(row, weight**2, 0))[row]).astype(np.float32)
        return vectors

    def index(self) -> Index:
        vectors = self.vectors().tocoo()
        return Index.of_vectors([(vectors.row, vectors.col, vectors.data)], len(self.terms))

    def texts(self, related: Related) -> Texts:
        """The related papers' words, to be added to the records' graphs with their closeness as weight."""
        pair, slots = self.words.slots(related.paper)
        key = self.terms.keys[self.words.items[slots]]
        return Texts(related.doc[pair], key, (pair << 32) + self.position[slots], related.closeness[pair])


def term_counts(batch: Batch, terms: KeyTable) -> csr_array:
    """How often each record has each of the terms as a noun or adjective."""
    tokens = np.flatnonzero(is_nominal(batch.tag))
    term = terms.find(batch.key[tokens])
    return _counts(batch.doc[tokens[term >= 0]], term[term >= 0], len(batch), len(terms))


def _counts(row: Ints, term: Ints, rows: int, terms: int) -> csr_array:
    return csr_array((np.ones(len(row), np.float32), (row.astype(np.int32), term.astype(np.int32))), (rows, terms))
