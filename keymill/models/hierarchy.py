"""The hierarchical graph of HTM. Equation numbers are those of ContextualRank's paper.

A forest is each node's parent, with -1 for a root. Wherever weights tie, the node with the lower number wins.
"""

import math

import numpy as np

from keymill.text.arrays import Floats, Ints, sum_by


def hierarchy(similarity: Floats, beta: float) -> Ints:
    """The forest of some phrases, from the cosines of all pairs (eq. 2)."""
    # With symmetric weights and one order for ties, eq. 8 leaves no cycle but the pairs that eq. 9 breaks.
    weights = np.maximum(np.maximum(similarity, similarity.T), 0)
    np.fill_diagonal(weights, 0)
    weights[weights < threshold(weights, beta)] = 0
    return break_pairs(heaviest_incoming(weights), weights)


def threshold(weights: Floats, beta: float) -> float:
    """Eq. 7: the lowest θ that at most the share 1 − β of the edges reach. A weight of 0 is no edge."""
    edges = np.sort(weights[weights > 0])
    allowed = math.floor(round((1 - beta) * len(edges), 9))
    reaching = len(edges) - np.searchsorted(edges, edges)
    return float(edges[reaching <= allowed].min(initial=np.inf))


def heaviest_incoming(weights: Floats) -> Ints:
    """Eq. 8: where each node's heaviest incoming edge starts, or -1."""
    return np.where(weights.any(axis=0), weights.argmax(axis=0), -1)


def break_pairs(parent: Ints, weights: Floats) -> Ints:
    """Eq. 9: of two nodes that are each other's parent, the one whose outgoing edges weigh more is the root."""
    node = np.arange(len(parent))
    child = node[parent >= 0]
    outgoing = sum_by(parent[child], weights[parent[child], child], len(node))
    paired = (parent >= 0) & (parent[parent] == node)
    heavier = (outgoing > outgoing[parent]) | ((outgoing == outgoing[parent]) & (node < parent))
    return np.where(paired & heavier, -1, parent)


def subtree_sums(parent: Ints, values: Floats) -> Floats:
    """Each node's value plus those of all nodes below it."""
    total, above = values.astype(np.float64), parent
    while (inside := above >= 0).any():
        total += sum_by(above[inside], values[inside], len(parent))
        above = np.where(inside, parent[above], -1)
    return total
