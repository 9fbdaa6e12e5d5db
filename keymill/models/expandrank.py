"""X. Wan and J. Xiao, "Single Document Keyphrase Extraction Using Neighborhood Knowledge", AAAI 2008."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct

from keymill.models.counting import CountingMethod
from keymill.models.graphs import WordGraph
from keymill.models.library import Papers
from keymill.models.method import Damping, MaxWords, Ranking, Window
from keymill.models.search import Index
from keymill.models.shelf import Shelf, WordShard
from keymill.models.singlerank import rank_by_words
from keymill.text.batch import Batch
from keymill.text.tags import is_nominal


class Neighbourhood(Struct, frozen=True):
    shelf: Shelf
    index: Index


class ExpandRank(CountingMethod, frozen=True):
    """SingleRank over a text and its nearest library papers, each of which counts as much as it is alike."""

    paper = "Wan and Xiao, ExpandRank, AAAI 2008"
    learned = Neighbourhood
    counted = WordShard

    neighbours: Annotated[int, Meta(ge=1, le=30, description="The papers that join the text.")] = 5
    window: Window = 10
    damping: Damping = 0.85
    max_words: MaxWords = 10

    def count(self, papers: Papers) -> WordShard:
        return WordShard.of(papers, self.tagger)

    def merge(self, shards: Iterable[WordShard]) -> Neighbourhood:
        shelf = Shelf.merged(shards)
        return Neighbourhood(shelf, shelf.index())

    def rank(self, batch: Batch, learned: Neighbourhood) -> Ranking:
        shelf = learned.shelf
        nearest = learned.index.nearest(
            shelf.vectors(batch), len(shelf), shelf.finder.own(batch.records), self.neighbours
        )
        graph = WordGraph.of(batch, is_nominal(batch.tag), self.window, shelf.texts(nearest))
        return rank_by_words(batch, graph, self.damping, self.max_words)
