"""X. Wan and J. Xiao, "CollabRank: Towards a Collaborative Approach to Single-Document Keyphrase Extraction", 2008."""

from collections.abc import Iterable, Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from scipy.sparse import csr_array

from keymill.models.counting import CountingMethod
from keymill.models.graphs import WordGraph
from keymill.models.library import Own, Papers
from keymill.models.method import Damping, MaxWords, Ranking, Window
from keymill.models.search import Index, Related
from keymill.models.shelf import Shelf, WordShard
from keymill.models.singlerank import rank_by_words
from keymill.text.arrays import Flags, Floats, Ints, Lists, unit_rows
from keymill.text.batch import Batch
from keymill.text.tags import is_nominal

_ROUNDS = 6


class Clustering(Struct, frozen=True):
    shelf: Shelf
    index: Index
    cluster: Ints
    members: Lists
    confidence: Floats
    """Each paper's cosine with its cluster's centroid, as a share of the cluster's largest."""


class CollabRank(CountingMethod, frozen=True):
    """SingleRank over a text and the cluster of library papers that it belongs to."""

    paper = "Wan and Xiao, CollabRank, COLING 2008"
    learned = Clustering
    counted = WordShard

    cluster_size: Annotated[int, Meta(ge=2, le=30, description="The most papers in a cluster.")] = 15
    window: Window = 10
    damping: Damping = 0.85
    max_words: MaxWords = 10

    def count(self, papers: Papers) -> WordShard:
        return WordShard.of(papers, self.tagger)

    def merge(self, shards: Iterable[WordShard]) -> Clustering:
        shelf = Shelf.merged(shards)
        cluster, confidence = np.zeros(len(shelf), np.int32), np.zeros(len(shelf), np.float32)
        for number, (papers, vectors) in enumerate(_divide(shelf.vectors(), self.cluster_size)):
            cosine = vectors @ vectors.sum(axis=0)
            cluster[papers], confidence[papers] = number, cosine / cosine.max(initial=1e-9)
        members = Lists.of(cluster, np.arange(len(shelf)), 0)
        return Clustering(shelf, shelf.index(), cluster, members, confidence)

    def rank(self, batch: Batch, learned: Clustering) -> Ranking:
        """A record belongs to the cluster of the paper nearest to it, which may be itself."""
        shelf, nobody = learned.shelf, np.zeros(0, np.int64)
        nearest = learned.index.nearest(shelf.vectors(batch), len(shelf), Own(nobody, nobody), 1)
        pair, paper = learned.members.expand(learned.cluster[nearest.paper])
        own = shelf.finder.own(batch.records)
        others = Related.closest(nearest.doc[pair], paper, learned.confidence[paper], own, self.cluster_size)
        graph = WordGraph.of(batch, is_nominal(batch.tag), self.window, shelf.texts(others))
        return rank_by_words(batch, graph, self.damping, self.max_words)


def _divide(vectors: csr_array, largest: int) -> Iterator[tuple[Ints, csr_array]]:
    """The paper's divisive clustering: each cluster's papers, and their vectors over its own terms."""
    waiting = [(np.arange(vectors.shape[0]), vectors)]
    while waiting:
        papers, some = waiting.pop()
        used, column = np.unique(some.indices, return_inverse=True)
        some = csr_array((some.data, column, some.indptr), (len(papers), len(used)))
        if len(papers) <= largest:
            yield papers, some
        else:
            side = _bisect(some)
            waiting += [(papers[half], some[half]) for half in (side, ~side)]


def _bisect(vectors: csr_array) -> Flags:
    """2-means by cosine. The papers' order is that of their digests, so halving it is a random start."""
    side: Flags = np.arange(vectors.shape[0]) % 2 == 0
    for _ in range(_ROUNDS):
        centroids = unit_rows((vectors.T @ np.column_stack([side, ~side]).astype(np.float32)).T)
        moved = vectors @ (centroids[0] - centroids[1]) > 0
        if not 0.05 < moved.mean() < 0.95:  # Splitting off a few at a time would take quadratic time.
            break
        side = moved
    return side
