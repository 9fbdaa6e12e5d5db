"""Finding the library papers that are nearest to a record."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Self

import numpy as np
from msgspec import Struct
from scipy.sparse import csr_array

from keymill.models.library import Own
from keymill.models.spools import BUCKETS, Buckets
from keymill.text.arrays import Floats, Ints, Lists, offsets, top

_POSTINGS = 300
"""Papers kept for each term. With this limit, a search takes the same time in a library of any size."""


class Related(Struct, frozen=True):
    """Pairs of a record and a library paper, each record's closest first."""

    doc: Ints
    paper: Ints
    closeness: Floats

    @classmethod
    def closest(cls, doc: Ints, paper: Ints, closeness: Floats, own: Own, most: int) -> Self:
        """Each record's closest pairs, without its own copies."""
        pairs = (doc << 32) + paper
        order = np.argsort(pairs)
        order = order[~np.isin(pairs[order], (own.doc << 32) + own.paper)]
        order = order[top(doc[order], closeness[order], most)]
        return cls(doc[order], paper[order].astype(np.int64), closeness[order].astype(np.float64))


class Index(Struct, frozen=True):
    """For each term, the papers in which it weighs most."""

    postings: Lists
    weight: Floats

    @classmethod
    def of_vectors(cls, parts: Iterable[tuple[Ints, Ints, Floats]], terms: int) -> Self:
        """Each part has papers, their terms and the weights."""
        buckets, sizes, papers, weights = Buckets(), np.zeros(terms, np.int64), [], []
        for paper, term, weight in parts:
            columns = paper.astype(np.int32), term.astype(np.int32), weight.astype(np.float32)
            buckets.add(term.astype(np.int64) * BUCKETS // max(terms, 1), *columns)
        for paper, term, weight in buckets:
            kept = top(term, weight, _POSTINGS)
            np.add.at(sizes, term[kept], 1)
            papers.append(paper[kept])
            weights.append(weight[kept])
        return cls(Lists(offsets(sizes).astype(np.int32), np.concatenate(papers)), np.concatenate(weights))

    def nearest(self, queries: csr_array, papers: int, own: Own, most: int) -> Related:
        """For each row of term weights, the papers whose dot product with it is largest."""
        index = csr_array((self.weight, self.postings.items, self.postings.bounds), (queries.shape[1], papers))
        cosine = queries @ index
        wanted = (most + np.bincount(own.doc, minlength=queries.shape[0])).tolist()
        found = [np.zeros(0, np.int64)]
        for (start, end), k in zip(pairwise(cosine.indptr.tolist()), wanted, strict=True):
            row = cosine.data[start:end]
            found.append(start + np.flatnonzero(row >= (np.partition(row, -k)[-k] if len(row) > k else 0)))
        slots = np.concatenate(found)
        doc = np.searchsorted(cosine.indptr, slots, "right") - 1
        return Related.closest(doc, cosine.indices[slots], cosine.data[slots], own, most)
