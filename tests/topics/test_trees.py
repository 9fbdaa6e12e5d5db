"""The tree of many papers. All papers here are invented."""

import io
import itertools
import json
import random
from xml.etree import ElementTree

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import keymill
from keymill import Keyphrase, Record, Result, Topic, TopicTree
from keymill.api.topictree import corpus_tree, picture, views


def entries(lists):
    for number, phrases in enumerate(lists):
        keyphrases = tuple(Keyphrase(phrase, 1, ()) for phrase in phrases)
        yield Record(id=f"p{number}", abstract=f"Paper {number}."), Result(f"p{number}", "", "ok", keyphrases)


LISTS = [
    *[["neural networks", "image classification", "language model", "model"]] * 3,
    *[["graph neural networks", "link prediction", "graph model"]] * 4,
    *[["Neural Network", "image classification"]] * 2,
    *[["coral reefs", "coral bleaching", "growth model", "model"]] * 3,
    *[["coral reefs", "marine protected areas"]] * 2,
    ["coral reefs", "MPAs", "marine protected areas"],
    ["medieval poetry"],
    [],
]


def by_name(tree):
    return {topic.name: topic for _, topic in tree.walk()}


def test_narrow_topics_stand_under_broad_ones():
    tree = corpus_tree(entries(LISTS), roots=2)
    assert [(topic.name, topic.papers) for topic in tree.topics] == [("neural networks", 9), ("coral reefs", 6)]
    assert "graph neural networks" in [topic.name for topic in tree.topics[0].children]
    assert "coral bleaching" in [topic.name for topic in tree.topics[1].children]
    assert (tree.papers, tree.covered) == (17, 15)
    assert not {"model", "medieval poetry", "Neural Network"} & set(by_name(tree))


def test_synonyms_and_acronyms_merge_and_opposites_do_not():
    phrases = ["recommender systems"] * 3 + ["recommendation systems", "IoT", "Internet of Things"]
    phrases += ["intraspecific variation", "interspecific variation"] * 2 + ["car", "cars", "care", "care"]
    phrases += ["party", "party", "Parties", "part", "parts"]
    found = by_name(corpus_tree(entries([phrase] for phrase in phrases), roots=9))
    assert {name: (len(topic.ids), topic.also) for name, topic in found.items()} == {
        "recommender systems": (4, ("recommendation systems",)),
        "Internet of Things": (2, ("IoT",)),
        "car": (2, ()),
        "care": (2, ()),
        "party": (3, ()),
        "part": (2, ()),
        "intraspecific variation": (2, ()),
        "interspecific variation": (2, ()),
    }


def test_duplicates_count_once():
    assert corpus_tree([*entries(LISTS), *entries(LISTS[:5])]) == corpus_tree(entries(LISTS))


PHRASES = sorted({phrase for some in LISTS for phrase in some} | {"", "$", "C++", "珊瑚", "AI", "IA"})


@settings(max_examples=40)
@given(st.lists(st.lists(st.sampled_from(PHRASES), max_size=5), max_size=25), st.integers(1, 20), st.integers(1, 4))
def test_counts_are_the_distinct_papers_of_each_subtree(lists, size, roots):
    tree = corpus_tree(entries(lists), size=size, roots=roots)

    def papers(topic):
        assert all(len(child.ids) <= len(topic.ids) for child in topic.children)
        below = set(topic.ids).union(*map(papers, topic.children))
        assert topic.papers == len(below) > 1
        return below

    assert tree.covered == len(set().union(*map(papers, tree.topics)))
    assert len(tree.topics) <= roots and len(list(tree.walk())) == len(by_name(tree)) <= size


def test_the_order_of_papers_changes_no_topic():
    assert str(corpus_tree(entries(random.Random(0).sample(LISTS, len(LISTS))))) == str(corpus_tree(entries(LISTS)))


ODD = ["$\\frac{a$ and $b$", "<b>&amp;</b> [red]", "Ελληνικά 珊瑚礁", "a\x1b[2J\x00\ufffe\u202eb\nc"]
SHOWN = [*ODD[:3], "a\ufffd[2J\ufffd\ufffd\ufffdb c"]
ODD_TREE = TopicTree(3, 3, (Topic(ODD[0], 3, ("x",), (), tuple(Topic(name, 2, ("y", "z")) for name in ODD[1:])),))


def written(tree, format):
    views.write(tree, format, stream := io.BytesIO())
    return stream.getvalue()


def test_phrases_stay_text():
    assert all(name in written(ODD_TREE, "table").decode() for name in SHOWN)
    assert json.loads(written(ODD_TREE, "json"))["topics"][0]["children"][2]["name"] == ODD[3]
    graph = networkx.parse_graphml(written(ODD_TREE, "graphml"))
    assert [label for _, label in graph.nodes("label")] == SHOWN
    assert list(graph.edges) == [("0", "1"), ("0", "2"), ("0", "3")]
    assert set(SHOWN) <= set(ElementTree.fromstring(written(ODD_TREE, "svg")).itertext())
    assert written(ODD_TREE, "png").startswith(b"\x89PNG") and written(ODD_TREE, "pdf").startswith(b"%PDF")


def test_labels_do_not_overlap_or_leave_the_page():
    dice = random.Random(0)

    def grow(depth):
        children = tuple(grow(depth - 1) for _ in range(dice.randrange(4 if depth else 1)))
        return Topic("W" * dice.randrange(1, 90), dice.randrange(100_000), (), (), children)

    page = picture.figure(TopicTree(100_000, 100_000, tuple(grow(3) for _ in range(12))))
    boxes = [text.get_window_extent() for text in page.axes[0].texts]
    assert len(boxes) > 100
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert all(page.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_results_take_no_method():
    with pytest.raises(keymill.UsageError, match="have their phrases already"):
        keymill.topics(entries(LISTS), "positionrank")
