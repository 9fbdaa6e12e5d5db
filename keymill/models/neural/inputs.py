"""Texts as the numbers that a network reads."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from keymill.text.arrays import Ints, Keys, KeyTable, number, within
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, Mentions, ngrams
from keymill.text.tags import Tag

READ = 400
"""A network reads so many tokens from a record's start: the title and the abstract, as in the papers."""
LONGEST = 6
"""Words in the longest phrase."""
TRAITS = (len(Tag), 4, 2, 6, 2)
"""The number of values of each column of `read` after the word."""
_MOST_WORDS = 20_000


def commonest(keys: Iterable[Keys], most: int = _MOST_WORDS) -> KeyTable:
    """Those that occur at least twice."""
    distinct, count = np.unique(np.concatenate(list(keys)), return_counts=True)
    best = np.argsort(-count, kind="stable")[:most]
    return KeyTable.of(distinct[best[count[best] > 1]])


def read_tokens(batch: Batch) -> list[slice]:
    return [slice(start, min(end, start + READ)) for start, end in pairwise(batch.bounds.tolist())]


def read(batch: Batch, words: KeyTable) -> Ints:
    """For each token: its word, or 0; its tag and case; whether it is in the title; its count; whether it is new."""
    term, first = number(within(batch.doc, batch.key))
    count = np.bincount(term, batch.position < READ)[term].astype(np.int64)
    is_new = first[term] == np.arange(len(term))
    columns = words.find(batch.key) + 1, batch.tag, batch.case, batch.in_title, np.minimum(count, TRAITS[3] - 1), is_new
    return np.column_stack(columns).astype(np.int32)


def candidates_of(batch: Batch, known: KeyTable | None = None) -> Candidates:
    """The n-grams that are read or known, with their mentions in the whole text. A vocabulary's terms all stay."""
    candidates = Candidates.of(batch, Mentions.union(*ngrams(batch, LONGEST)))
    if len(batch.terms.vocabulary):
        return candidates
    is_read = batch.position[candidates.first.last] < READ
    return candidates.only(is_read if known is None else is_read | (known.find(candidates.key) >= 0))
