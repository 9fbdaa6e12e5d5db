"""ContextualRank's equations, against cases worked out on paper. All texts are invented."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keymill.models.contextualrank import ContextualRank, context_similarity, position_bias
from keymill.models.graphs import dense_pagerank
from keymill.records import Record
from keymill.text.arrays import unit_rows
from keymill.text.batch import Batch


class Table:
    """Vectors that are chosen, so that the result can be worked out."""

    def __init__(self, vectors):
        self.vectors = vectors

    def of(self, texts):
        return np.array([self.vectors[text.lower()] for text in texts])

    of_phrases = of


def scores(record, vectors, **parameters):
    batch = Batch([record])
    ranking = ContextualRank(**parameters).rank(batch, Table(vectors))
    return dict(zip(map(str.lower, ranking.candidates.first.texts(batch)), ranking.score, strict=True))


def test_eq_1_candidates_are_adjectives_then_nouns_of_two_words_or_more():
    record = Record(abstract="Powerful agents for text summarization in a lab.")
    vectors = {"powerful agents": [1, 0], "text summarization": [0, 1], "lab": [1, 0], record.abstract.lower(): [1, 0]}
    assert list(scores(record, vectors)) == ["powerful agents", "text summarization"]
    assert list(scores(record, vectors, min_words=1)) == ["powerful agents", "text summarization", "lab"]


SENTENCES = np.array([[1, 0], [0.6, 0.8], [0, 1]])


def test_eq_3_on_the_papers_example():
    # The pairs (1, 1), (1, 3), (2, 1) and (2, 3) have the cosines 1, 0, 0.6 and 0.8.
    similarity = context_similarity(np.array([0, 1, 0, 1]), np.array([0, 0, 1, 2]), SENTENCES)
    assert similarity[0, 1] == similarity[1, 0] == pytest.approx(2.4 / 4)


def test_eq_3_counts_a_symmetric_pair_once():
    # (1, 1), (2, 2), and one of (1, 2) and (2, 1). A second mention in a sentence adds nothing.
    similarity = context_similarity(np.array([0, 1, 0, 0, 1]), np.array([0, 0, 0, 1, 1]), SENTENCES[:2])
    assert similarity[0, 1] == pytest.approx(2.6 / 3)


@given(st.lists(st.sets(st.integers(0, 5), min_size=1), min_size=2, max_size=5))
def test_eq_3_equals_its_definition(sentences_of):
    phrase, context = np.array([(phrase, one) for phrase, some in enumerate(sentences_of) for one in some]).T
    vectors = unit_rows(np.random.default_rng(0).normal(size=(context.max() + 1, 4)))
    pairs = {tuple(sorted(pair)) for pair in product(*sentences_of[:2])}
    expected = np.mean([vectors[i] @ vectors[j] for i, j in pairs])
    assert context_similarity(phrase, context, vectors)[0, 1] == pytest.approx(expected, abs=1e-5)


def test_eq_5_on_a_directed_graph():
    # S0 = 0.5 + 0.5 · S2;  S1 = 0.1 + 0.5 · S0 / 4;  S2 = 0.5 · (3 · S0 / 4 + S1)
    weights = np.array([[0, 1, 3], [0, 0, 2], [5, 0, 0]])
    assert dense_pagerank(weights, np.array([1, 0.2, 0]), 0.5) == pytest.approx([0.672, 0.184, 0.344])


def test_eq_6_is_the_mean_inverse_position_without_normalising():
    assert position_bias(np.array([0, 1, 0]), np.array([1, 2, 4])) == pytest.approx([0.625, 0.5])


CRABS = Record(text="Shore crabs and sea stars. In tide pools.\nOn granite.")
VECTORS = {
    "shore crabs": [1, 0],
    "sea stars": [0.6, 0.8],
    "tide pools": [-0.6, 0.8],
    "shore crabs and sea stars.": [1, 0],
    "in tide pools.": [0.8, 0.6],
    "shore crabs and sea stars. in tide pools.": [0, 1],
}


def iterated(crabs_stars, crabs_pools, stars_pools):
    """Eq. 5 with α = 0.5, for phrases that begin at the words 1, 4 and 7."""
    a, b, c = 0, 0, 0
    for _ in range(60):
        a_out, b_out, c_out = crabs_stars + crabs_pools, crabs_stars + stars_pools, crabs_pools + stars_pools
        a, b, c = (
            (1 / 1 + b * crabs_stars / b_out + c * crabs_pools / c_out) / 2,
            (1 / 4 + a * crabs_stars / a_out + c * stars_pools / c_out) / 2,
            (1 / 7 + a * crabs_pools / a_out + b * stars_pools / b_out) / 2,
        )
    return pytest.approx({"shore crabs": a, "sea stars": b, "tide pools": c})


def test_eq_2_links_phrases_by_their_cosine_and_not_below_zero():
    assert scores(CRABS, VECTORS, context_weight=0, damping=0.5) == iterated(0.6, 0, 0.28)


def test_eq_4_blends_in_the_sentences_cosine():
    # 0.75 · (0.6, 0, 0.28) + 0.25 · (1, 0.8, 0.8)
    assert scores(CRABS, VECTORS, context_weight=0.25, damping=0.5) == iterated(0.7, 0.2, 0.41)


def test_in_one_paragraph_all_contexts_are_alike():
    assert scores(CRABS, VECTORS, context="paragraph", context_weight=0.25, damping=0.5) == iterated(0.7, 0.25, 0.46)
