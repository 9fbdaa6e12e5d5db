"""Word graphs. All of a batch's graphs lie in one block-diagonal sparse matrix, and are iterated together."""

import math
from typing import Self

import numpy as np
from msgspec import Struct
from scipy.sparse import csr_array

from keymill.text.arrays import Flags, Floats, Ints, number, offsets, ranges, share_by, sum_by, within
from keymill.text.batch import Batch

_TOLERANCE = 1e-4


class WordGraph(Struct, frozen=True):
    """A node for each distinct stem of each document. An edge's weight counts co-occurrences."""

    tokens: Ints
    """The tokens that are in the graph."""
    node: Ints
    """The node of each of them."""
    doc: Ints
    """Each node's document."""
    edges: csr_array

    @classmethod
    def of(cls, batch: Batch, included: Flags, window: int) -> Self:
        """Link the included tokens that are fewer than `window` tokens apart."""
        tokens = np.flatnonzero(included)
        doc = batch.doc[tokens]
        node, first = number(within(doc, batch.key[tokens]))
        before = offsets(included.view(np.int8))
        low = before[np.maximum(tokens - window + 1, batch.bounds[doc])]
        high = before[np.minimum(tokens + window, batch.bounds[doc + 1])]

        # A node's row lists the neighbours of each of its tokens. Repeated entries add up by themselves.
        order = np.argsort(node, kind="stable")
        columns = node.astype(np.int32)[ranges(low[order], (high - low)[order])]
        row_sizes = sum_by(node, high - low, len(first)).astype(np.int64)
        weights = columns != np.repeat(np.arange(len(first), dtype=np.int32), row_sizes)
        rows = offsets(row_sizes).astype(np.int32)
        edges = csr_array((weights.astype(np.float64), columns, rows), shape=(len(first), len(first)))
        return cls(tokens, node, doc[first], edges)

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
