"""Word graphs. All of a batch's graphs lie in one block-diagonal sparse matrix, and are iterated together."""

import math
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct
from scipy.sparse import csr_array

from keymill.text.arrays import Flags, Floats, Ints, Keys, number, offsets, ranges, share_by, sum_by, within
from keymill.text.batch import Batch

_TOLERANCE = 1e-4


class Texts(NamedTuple):
    """Words of further texts for the records' graphs, text by text."""

    doc: Ints
    key: Keys
    place: Ints
    """Rises by 1 from token to token, and by more than any window from text to text."""
    weight: Floats


class WordGraph(Struct, frozen=True):
    """A node for each distinct stem of each document. An edge's weight counts co-occurrences."""

    tokens: Ints
    """The tokens that are in the graph."""
    node: Ints
    """The node of each of them."""
    doc: Ints
    """Each node's document."""
    key: Keys
    edges: csr_array

    @classmethod
    def of(cls, batch: Batch, included: Flags, window: int, others: Texts | None = None) -> Self:
        """Link the included tokens that are fewer than `window` tokens apart, and so the words of other texts."""
        tokens = np.flatnonzero(included)
        doc, key = batch.doc[tokens], batch.key[tokens]
        before = offsets(included.view(np.int8))
        low = before[np.maximum(tokens - window + 1, batch.bounds[doc])]
        high = before[np.minimum(tokens + window, batch.bounds[doc + 1])]
        if others:
            doc, key = np.append(doc, others.doc), np.append(key, others.key)
            low = np.append(low, len(tokens) + np.searchsorted(others.place, others.place - window + 1))
            high = np.append(high, len(tokens) + np.searchsorted(others.place, others.place + window))
        node, first = number(within(doc, key))

        # A node's row lists the neighbours of each of its tokens. Repeated entries add up by themselves.
        order = np.argsort(node, kind="stable")
        sizes = (high - low)[order]
        columns = node.astype(np.int32)[ranges(low[order], sizes)]
        row_sizes = sum_by(node, high - low, len(first)).astype(np.int64)
        weights = (columns != np.repeat(np.arange(len(first), dtype=np.int32), row_sizes)).astype(np.float64)
        if others:
            weights *= np.repeat(np.append(np.ones(len(tokens)), others.weight)[order], sizes)
        edges = csr_array((weights, columns, offsets(row_sizes).astype(np.int32)), shape=(len(first), len(first)))
        return cls(tokens, node[: len(tokens)], doc[first], key[first], edges)

    def unweighted(self) -> csr_array:
        edges = self.edges.copy()
        edges.sum_duplicates()
        return edges.sign()

    def sum_by_node(self, token_values: Floats) -> Floats:
        return sum_by(self.node, token_values[self.tokens], len(self.doc))

    def to_tokens(self, node_values: Floats, batch: Batch) -> Floats:
        """Each token's value; 0 for those that are not in the graph."""
        values = np.zeros(len(batch.doc))
        values[self.tokens] = node_values[self.node]
        return values


def pagerank(edges: csr_array, doc: Ints, bias: Floats, damping: float) -> Floats:
    """Biased PageRank of undirected graphs. The scores of each document's nodes add up to 1.

    An undirected graph's eigenvalues are real, so Chebyshev's acceleration applies: it needs a quarter
    of the power method's steps. Their number is fixed beforehand, so no graph waits for another.
    """
    degree = edges @ np.ones(len(doc))
    spread = np.divide(damping, degree, out=np.zeros(len(doc)), where=degree > 0)
    restart = (1 - damping) * share_by(doc, bias)
    rate = damping / (1 + math.sqrt(1 - damping**2))

    earlier = restart / (1 - damping)
    score = restart + edges @ (spread * earlier)
    weight = 2.0
    for _ in range(math.ceil(math.log(_TOLERANCE / 2, rate))):
        weight = 1 / (1 - weight * damping**2 / 4)
        earlier, score = score, earlier + weight * (restart + edges @ (spread * score) - earlier)
    return share_by(doc, score)


def dense_pagerank(weights: Floats, bias: Floats, damping: float) -> Floats:
    """Solves S(i) = (1 − d) · bias(i) + d · Σ w(j, i) · S(j) / Σ w(j, ·) for one small, directed graph."""
    outgoing = weights.sum(axis=1, keepdims=True, dtype=np.float64)
    steps = np.divide(weights, outgoing, out=np.zeros(weights.shape), where=outgoing > 0)
    return np.linalg.solve(np.eye(len(bias)) - damping * steps.T, (1 - damping) * bias)
