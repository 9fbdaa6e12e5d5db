"""A document's phrases grouped into topics by their shared stems, and linked by how near they stand."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from keymill.text.arrays import Floats, Ints, number, owners, ranges
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates

_LINKED_MENTIONS = 1000
"""A longer text is linked in sections of at most this many mentions, which keeps the cost linear."""


def cluster(batch: Batch, candidates: Candidates, rows: slice, threshold: float) -> Ints:
    """Each phrase's topic, by average linkage on the Jaccard distance of stems. Topics count from 0, in text order."""
    start, length = candidates.first.start[rows], candidates.first.length[rows]
    if len(start) == 1:
        return np.zeros(1, np.int64)
    stem, _ = number(batch.key[ranges(start, length)])
    has = np.zeros((len(start), stem.max() + 1), np.float32)
    has[owners(length), stem] = 1
    shared, size = (has @ has.T).astype(np.float64), has.sum(axis=1)
    distance = 1 - shared / (size[:, None] + size - shared)
    tree = linkage(squareform(distance, checks=False), "average")
    return number(fcluster(tree, threshold, "distance"))[0]


def closeness(candidates: Candidates, rows: slice) -> Floats:
    """For each two phrases, the sum over their mentions of 1 / distance. Neighbours are 1 apart."""
    mentioned = candidates.mentions_of(rows)
    phrase, count = candidates.of_mention[mentioned] - rows.start, rows.stop - rows.start
    start = candidates.mentions.start[mentioned]
    last = start + candidates.mentions.length[mentioned] - 1
    weights = np.zeros(count * count)
    for some in np.array_split(np.arange(len(start)), len(start) // _LINKED_MENTIONS + 1):
        gap = start[some] - last[some, None]
        inverse = np.divide(1, gap, out=np.zeros(gap.shape), where=gap > 0)
        weights += np.bincount((count * phrase[some, None] + phrase[some]).ravel(), inverse.ravel(), count * count)
    forward = weights.reshape(count, count)
    return forward + forward.T
