"""HTM's equations against cases worked out on paper. The records are invented."""

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import keymill
from keymill.models.hierarchy import break_pairs, heaviest_incoming, hierarchy, subtree_sums, threshold
from keymill.text.terms import phrase_keys


def symmetric(size, **pairs):
    weights = np.zeros((size, size))
    for (one, other), weight in pairs.items():
        weights["abcde".index(one), "abcde".index(other)] = weight
    return weights + weights.T


FIVE = symmetric(5, ab=0.9, bc=0.8, de=0.7, ac=0.6, cd=0.5, ad=0.4, ae=0.3, bd=0.2, be=0.1, ce=0.05)


@pytest.mark.parametrize(("beta", "theta"), [(0.7, 0.7), (0.75, 0.8), (0.9, 0.9), (0, 0.05), (0.95, np.inf)])
def test_eq_7(beta, theta):
    # Of 20 directed edges, 6, 5, 2, 20 and 1 may stay. They come in pairs.
    assert threshold(FIVE, beta) == theta


def test_eq_7_counts_no_zeros_and_splits_no_tie():
    assert threshold(symmetric(5, ab=0.9, cd=0.4), 0.5) == 0.9
    assert threshold(symmetric(4, ab=0.9, ac=0.5, ad=0.5, bc=0.1), 0.5) == 0.9


def test_eq_8():
    weights = symmetric(5, ab=0.9, bc=0.8, ac=0.6, ad=0.3, cd=0.3)
    assert heaviest_incoming(weights).tolist() == [1, 0, 1, 0, -1]


def test_eq_9():
    # a sends 0.9 + 0.3 and b sends 0.9 + 0.8. The edge ac is gone after eq. 8, or a would win with 1.8.
    weights = symmetric(5, ab=0.9, bc=0.8, ac=0.6, ad=0.3)
    assert break_pairs(np.array([1, 0, 1, 0, -1]), weights).tolist() == [1, -1, 1, 0, -1]


def test_the_equations_together():
    # ab, bc and de stay. b outweighs a; d and e tie, so the first is the root.
    assert hierarchy(FIVE + np.eye(5), 0.7).tolist() == [1, -1, 1, -1, 3]
    assert hierarchy(-FIVE, 0.7).tolist() == [-1] * 5


def test_subtree_sums():
    assert subtree_sums(np.array([1, -1, 0, -1, 1]), np.array([1.0, 2, 4, 8, 16])).tolist() == [5, 23, 4, 8, 16]


@given(
    st.integers(1, 12).flatmap(
        lambda size: arrays(float, (size, size), elements=st.sampled_from([-0.5, 0, 0.5, 1]) | st.floats(-1, 1))
    ),
    st.sampled_from([0, 0.7, 1]) | st.floats(0, 1),
)
def test_the_hierarchy_is_a_forest(similarity, beta):
    parent = hierarchy(similarity, beta).tolist()
    graph = networkx.empty_graph(len(parent), networkx.DiGraph)
    graph.add_edges_from((above, node) for node, above in enumerate(parent) if above >= 0)
    assert networkx.is_branching(graph) and networkx.is_directed_acyclic_graph(graph)
    assert all(max(similarity[edge], similarity.T[edge]) > 0 for edge in graph.edges)


TEXT = (
    "Coral reefs shelter young fish. Warm water bleaches coral colonies, and tropical reefs recover slowly. "
    "We survey reef fish with underwater cameras and train neural networks on the video. Deep networks count fish well."
)


def test_the_roots_of_the_tree_are_the_phrases_of_the_method():
    tree = keymill.topics(TEXT)
    assert [topic.name for topic in tree.topics] == [k.phrase for k in keymill.extract(TEXT, "htm", top=50)]
    assert any(topic.children for topic in tree.topics)


def test_the_tree_holds_the_best_phrases_of_three_methods():
    lists = (
        keymill.extract(TEXT, "multipartiterank", top=3),
        keymill.extract(TEXT, "positionrank", top=3, min_words=2, max_words=4, window=8),
        keymill.extract(TEXT, "contextualrank", top=3),
    )
    names = [topic.name for _, topic in keymill.topics(TEXT, each=3).walk()]
    assert sorted(phrase_keys(names)) == sorted(set(phrase_keys([k.phrase for some in lists for k in some])))


def test_the_end_of_a_book_is_in_the_tree():
    record = keymill.Record(text=f"{TEXT}\n" * 500 + "It is about volcanic glass. " * 1500)
    assert "volcanic glass" in [topic.name for _, topic in keymill.topics(record).walk()]
