"""Trees of topics: of one record by HTM, and of many papers from their keyphrases."""

from keymill.api.topictree.building import corpus_tree, record_tree, topics
from keymill.api.topictree.tree import Topic, TopicTree

__all__ = ["Topic", "TopicTree", "corpus_tree", "record_tree", "topics"]
