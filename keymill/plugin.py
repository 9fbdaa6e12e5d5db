"""What the author of a method imports. docs/extending.md describes each name."""

from keymill.models.counting import CountingMethod
from keymill.models.embedding import EmbeddingMethod
from keymill.models.graphs import WordGraph, pagerank
from keymill.models.library import Finder, KeyLists, Keywords, Papers, keyword_keys
from keymill.models.method import Damping, MaxCandidates, MaxWords, Method, MinWords, Ranking, Reasons, Window
from keymill.models.vectors import Vectors
from keymill.records import Keyphrase, Record
from keymill.text.arrays import Flags, Floats, Ints, Keys, KeyTable
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, Mentions, known_terms, ngrams, noun_phrases
from keymill.text.tags import Tag, is_content, is_nominal
from keymill.text.terms import phrase_keys

__all__ = [
    "Batch",
    "Candidates",
    "CountingMethod",
    "Damping",
    "EmbeddingMethod",
    "Finder",
    "Flags",
    "Floats",
    "Ints",
    "KeyLists",
    "KeyTable",
    "Keyphrase",
    "Keys",
    "Keywords",
    "MaxCandidates",
    "MaxWords",
    "Mentions",
    "Method",
    "MinWords",
    "Papers",
    "Ranking",
    "Reasons",
    "Record",
    "Tag",
    "Vectors",
    "Window",
    "WordGraph",
    "is_content",
    "is_nominal",
    "keyword_keys",
    "known_terms",
    "ngrams",
    "noun_phrases",
    "pagerank",
    "phrase_keys",
]
