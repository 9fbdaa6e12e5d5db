"""The statistical and graph methods, against cases worked out on paper or by networkx. All texts are invented."""

import math
import random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from keymill import Extractor, Record, extract
from keymill.models import lda
from keymill.models.collabrank import CollabRank
from keymill.models.scake import connectivity_score, context_graph, trussness
from keymill.models.topicalpagerank import TopicalPageRank, TopicModel
from keymill.text.arrays import KeyTable
from keymill.text.batch import Batch
from keymill.text.terms import phrase_keys


def scores(text, method, library=(), **parameters):
    records = [Record(id=str(number), abstract=abstract) for number, abstract in enumerate(library)]
    found = Extractor(method, library=records, top=100, **parameters).extract(text)
    return {keyphrase.phrase: keyphrase.score for keyphrase in found}


def close(expected):
    return pytest.approx(expected, abs=3e-4, rel=1e-4)


def ranked(*edges, alpha=0.85):
    graph = nx.Graph()
    graph.add_weighted_edges_from(edges)
    return nx.pagerank(graph, alpha, tol=1e-10, max_iter=1000)


def test_firstphrases_keeps_the_order_of_the_text():
    assert list(scores("On tides and shore crabs, and crabs and tides.", "firstphrases")) == [
        "tides",
        "shore crabs",
        "crabs",
    ]


LIBRARY = ["crabs and tides", "crabs on rocks", "green algae"]


def test_tfidf_takes_its_frequencies_from_the_library():
    # With the record there are 4 papers: 3 have "crabs", 2 "tides", and 1 each of the others.
    expected = {"crabs": 2 * math.log2(5 / 3), "tides": math.log2(5 / 2), "shore": math.log2(5)}
    expected["shore crabs"] = math.log2(5)
    assert scores("shore crabs and tides and crabs", "tfidf", LIBRARY) == close(expected)


def test_a_vocabularys_long_term_is_not_taken_for_a_rare_one():
    library, vocabulary = [f"The quality of service, {n}." for n in range(5)], ["quality of service", "video"]
    found = scores("The quality of service for video.", "tfidf", library, vocabulary=vocabulary)
    assert found == close({"video": math.log2(7), "quality of service": math.log2(7 / 6)})


@pytest.mark.parametrize("method", ["sgrank", "kpminer", "tfidf", "textrank keep=0.33"])
def test_a_french_phrase_may_hold_de_but_not_end_in_it(method):
    text = "Les réseaux de neurones et la qualité de service sont dans les réseaux de neurones que nous avons. " * 2
    found = scores(text, method)
    assert not any(phrase.endswith(" de") or phrase.startswith("de ") for phrase in found)
    assert "réseaux de neurones" in found or method.startswith("textrank")


def test_a_record_that_is_in_the_library_counts_once():
    record = Record(title="On shore crabs and tides", abstract="Crabs and rocks.")
    others = [Record(abstract=text) for text in LIBRARY]
    assert extract([record], "tfidf", library=others) == extract([record], "tfidf", library=[*others, record])


def test_kpminer_boosts_compounds_and_discounts_their_words():
    # 3 of 11 mentions are compounds, so B = 11 / (3 · 2.3). Only one "crabs" stands outside a compound.
    text = "shore crabs, shore crabs, shore crabs, crabs, tides"
    expected = {"shore crabs": 3 * 11 / 6.9 * math.log2(5), "tides": math.log2(5 / 2), "crabs": math.log2(5 / 3)}
    assert scores(text, "kpminer", LIBRARY) == close(expected | {"shore": 0})
    assert "tides" not in scores(text, "kpminer", LIBRARY, cutoff=7)


def test_kpminer_asks_a_long_text_for_three_mentions():
    text = ", ".join([f"gene{number}" for number in range(25)] * 3 + ["tides"] * 2)
    assert len(found := scores(text, "kpminer")) == 25 and "tides" not in found


def test_yake_on_two_sentences():
    # crabs: twice, in sentences 0 and 1, with one neighbour. RNA: once, an acronym, with one neighbour.
    mean_and_deviation = 1.5 + 0.5
    crabs = 2 * math.log(math.log(3.5)) / (0 + 2 / mean_and_deviation / 2 + 1 / 2)
    rna = 1.5 * math.log(math.log(3)) / (1 + 1 / mean_and_deviation / 1.5 + 0.5 / 1.5)
    expected = {"crabs": 2 * (1 + crabs) / crabs, "RNA": (1 + rna) / rna, "RNA crabs": (1 + crabs + rna) / crabs / rna}
    assert scores("RNA crabs. crabs.", "yake") == close(expected)


CRABS = "shore crabs, shore crabs and green crabs"


def test_textrank_links_neighbours_without_weights():
    word = ranked(("shore", "crabs", 1), ("green", "crabs", 1))
    assert scores(CRABS, "textrank") == close({f"{one} crabs": word[one] + word["crabs"] for one in ("shore", "green")})
    assert list(scores(CRABS, "textrank", keep=0.33)) == ["crabs"]


def test_singlerank_counts_the_pairs_in_a_window():
    word = ranked(("shore", "crabs", 6), ("green", "crabs", 3), ("shore", "green", 2))
    expected = {f"{one} crabs": word[one] + word["crabs"] for one in ("shore", "green")}
    assert scores(CRABS, "singlerank") == close(expected)


def test_expandrank_adds_a_neighbours_links_times_its_cosine():
    # Of the record's words the library has only "crabs", whose weight equals that of "rocks".
    word = ranked(("crabs", "tides", 1), ("crabs", "rocks", math.sqrt(0.5)))
    found = scores("crabs and tides", "expandrank", ["crabs on rocks", "green algae"])
    assert found == close({"crabs": word["crabs"], "tides": word["tides"]})


FIELDS = (
    ["crabs", "tides", "rocks", "algae", "shore", "waves"],
    ["codes", "bits", "noise", "channels", "packets", "routers"],
)


def test_collabrank_clusters_papers_of_one_field():
    dice = random.Random(0)
    library = [Record(abstract=" and ".join(dice.choices(FIELDS[number % 2], k=8))) for number in range(40)]
    fitted = CollabRank(cluster_size=8).fit(library)
    paper, term = fitted.shelf.counts().nonzero()
    assert fitted.members.sizes.max() <= 8
    assert max(len(set(term[fitted.cluster[paper] == cluster])) for cluster in fitted.cluster) <= 6


def test_collabrank_adds_the_links_of_the_records_cluster():
    word = ranked(("crabs", "tides", 1), ("crabs", "rocks", 1), ("crabs", "algae", 1))
    found = scores("crabs and tides", "collabrank", ["crabs on rocks", "crabs on algae"])
    assert found == close({"crabs": word["crabs"], "tides": word["tides"]})


def test_lda_tells_two_fields_apart():
    dice = np.random.default_rng(1)
    counts = dice.poisson(2, (60, 10)) * (np.arange(60)[:, None] % 2 == (np.arange(10) < 5))
    counts = csr_array(counts.astype(np.float32))
    shares = lda.infer(counts, lda.word_weights(lda.train(counts, 2)))
    assert shares.max(axis=1).min() > 0.9
    assert {tuple(pair) for pair in shares.argmax(axis=1).reshape(-1, 2)} in ({(0, 1)}, {(1, 0)})


def test_topicalpagerank_equals_the_mix_of_one_pagerank_for_each_topic():
    words = ["crabs", "tides", "packets"]
    terms = KeyTable.of(keys := phrase_keys(words))
    of_word = np.array([[0.9, 0.1], [0.6, 0.4], [0.2, 0.8]], np.float32)
    model = TopicModel(terms, of_word[np.argsort(keys)], of_word[np.argsort(keys)])
    (mix,) = lda.infer(csr_array(np.ones((1, 3), np.float32)), of_word)
    each = [nx.pagerank(nx.path_graph(3), 0.3, dict(enumerate(topic.tolist())), tol=1e-10) for topic in of_word.T]
    batch = Batch([Record(abstract="crabs and tides and packets")])
    found = TopicalPageRank(topics=2, window=3).rank(batch, model).score
    assert found == close([mix[0] * each[0][word] + mix[1] * each[1][word] for word in range(3)])


def test_topicrank_gives_each_topics_first_phrase():
    # The crabs are 2 and 2 from the tides, and 7 and 2 from the rocks; those are 5 apart.
    topic = ranked(("shore crabs", "tides", 1), ("shore crabs", "rocks", 1 / 7 + 1 / 2), ("tides", "rocks", 1 / 5))
    assert scores("shore crabs and tides and green crabs on rocks", "topicrank") == close(topic)


@given(st.integers(1, 12), st.floats(0, 1), st.integers(0, 99))
def test_trussness_agrees_with_networkx(nodes, density, seed):
    graph = nx.gnp_random_graph(nodes, density, seed)
    expected = [max((k for k in range(2, 14) if node in nx.k_truss(graph, k)), default=0) for node in graph]
    assert trussness(nx.to_numpy_array(graph) > 0).tolist() == expected


def test_scake_links_two_sentences_at_a_time_and_scores_by_levels():
    # The sentences {0, 1}, {2} and {3} give a triangle, with the trussness 3, and the edge from 2 to 3.
    weights = context_graph(np.array([0, 1, 2, 3]), np.array([0, 0, 1, 2]))
    assert weights.tolist() == [[0, 1, 1, 0], [1, 0, 1, 0], [1, 1, 0, 1], [0, 0, 1, 0]]
    assert connectivity_score(weights) == close([3 * 6 / 3, 3 * 6 / 3, 3 * 8 * 2 / 3, 2 * 3 / 3])


def test_sgrank_weighs_links_by_both_phrases_and_drops_subsumed_ones():
    crabs, tides, rocks = math.log(3000) * math.sqrt(2), math.log(3000 / 4), math.log(3000 / 6)
    expected = ranked(
        ("shore crabs", "tides", math.log(1500 / 2) * crabs * tides),
        ("shore crabs", "rocks", math.log(1500 / 4) * crabs * rocks),
        ("tides", "rocks", math.log(1500 / 2) * tides * rocks),
    )
    assert scores("shore crabs and tides on rocks", "sgrank") == close(expected)
