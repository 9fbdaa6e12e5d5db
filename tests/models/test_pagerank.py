from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keymill.models.positionrank import word_scores
from keymill.records import Record
from keymill.text.batch import Batch

NOUNS = ["crab", "tide", "shore", "gull", "sand", "reef", "kelp", "dune"]
texts = st.lists(st.lists(st.sampled_from([*NOUNS, "the", "of", ","]), max_size=40), min_size=1, max_size=5)


def by_networkx(words, window, damping):
    nouns = [(position, word) for position, word in enumerate(words) if word in NOUNS]
    graph = nx.MultiGraph()
    graph.add_nodes_from(word for _, word in nouns)
    graph.add_edges_from((a, b) for (i, a), (j, b) in combinations(nouns, 2) if j - i < window and a != b)
    bias = {node: sum(1 / (position + 1) for position, word in nouns if word == node) for node in graph}
    scores = nx.pagerank(graph, alpha=damping, personalization=bias, tol=1e-10, max_iter=10_000)
    return [scores.get(word, 0) for word in words]


@given(texts, st.integers(2, 12), st.floats(0.01, 0.99))
def test_batched_pagerank_agrees_with_networkx(documents, window, damping):
    batch = Batch([Record(abstract=" ".join(words)) for words in documents])
    batch.tag = batch.word_tag  # So that the oracle need not know the context rules.
    expected = [score for words in documents for score in by_networkx(words, window, damping)]
    assert word_scores(batch, window, damping) == pytest.approx(np.array(expected), abs=1e-4)
