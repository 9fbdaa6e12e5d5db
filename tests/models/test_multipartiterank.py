"""MultipartiteRank's steps, against cases worked out on paper. The text is invented."""

import math

import numpy as np
import pytest

from keymill.models.clusters import closeness, cluster
from keymill.models.multipartiterank import promote_first
from keymill.records import Record
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, noun_phrases

BATCH = Batch([Record(abstract="Shore crabs and tides of green crabs and tides")])
CANDIDATES = Candidates.of(BATCH, noun_phrases(BATCH, 3))


def test_phrases_that_share_a_stem_are_one_topic():
    assert CANDIDATES.first.texts(BATCH) == ["Shore crabs", "tides", "green crabs"]
    assert cluster(BATCH, CANDIDATES, slice(0, 3), 0.74).tolist() == [0, 1, 0]
    assert cluster(BATCH, CANDIDATES, slice(0, 3), 0.5).tolist() == [0, 1, 2]


def test_eq_1_adds_the_inverse_distances_of_all_mentions():
    expected = [[0, 1 / 2 + 1 / 7, 1 / 4], [1 / 2 + 1 / 7, 2 / 5, 1 / 2 + 1 / 2], [1 / 4, 1 / 2 + 1 / 2, 0]]
    assert closeness(CANDIDATES, slice(0, 3)) == pytest.approx(np.array(expected))


def test_eq_2_promotes_only_the_links_into_a_topics_first_phrase():
    weights = np.array([[0, 2.0, 0], [2, 0, 3], [0, 3, 0]])
    promoted = promote_first(weights, np.array([0, 1, 0]), np.array([1, 4, 6]), 1.1)
    assert promoted == pytest.approx(np.array([[0, 2, 0], [2 + 1.1 * math.e * 3, 0, 3], [0, 3, 0]]))
