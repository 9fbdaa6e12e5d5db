"""Candidate phrases: the stretches of a batch's text that could be keyphrases."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from msgspec import Struct

from keymill.text.arrays import (
    Array,
    Flags,
    Floats,
    Ints,
    Keys,
    KeyTable,
    number,
    offsets,
    owners,
    ranges,
    shifted,
    sum_by,
    within,
)
from keymill.text.batch import Batch
from keymill.text.tags import Tag, is_content, is_nominal, is_noun
from keymill.text.tokens import tokenize

LONGEST_TERM = 8
"""Words in the longest known term that is looked for in a text."""


class Mentions(Struct, frozen=True):
    """Stretches of tokens."""

    start: Ints
    length: Ints
    key: Keys

    @classmethod
    def at(cls, batch: Batch, start: Ints, length: Ints) -> Self:
        return cls(start, length, _joined_keys(batch.key, batch.factor, start, length))

    @classmethod
    def union(cls, *parts: "Mentions") -> Self:
        """Each stretch once, in the order of the text."""
        start = np.concatenate([part.start for part in parts])
        length = np.concatenate([part.length for part in parts])
        _, rows = np.unique((start << 24) + length, return_index=True)
        return cls(start[rows], length[rows], np.concatenate([part.key for part in parts])[rows])

    def __getitem__(self, rows: Ints | Flags) -> "Mentions":
        return Mentions(self.start[rows], self.length[rows], self.key[rows])

    @property
    def last(self) -> Ints:
        return self.start + self.length - 1


class Candidates(Struct, frozen=True):
    """Each document's distinct phrases, in order of first mention."""

    doc: Ints
    first: Mentions
    mentions: Mentions
    of_mention: Ints
    """The candidate that each mention belongs to."""

    @classmethod
    def of(cls, batch: Batch, mentions: Mentions) -> Self:
        """Group mentions, which are in the order of the text, by their stems."""
        # A lone letter or number is no phrase, except for the few that name something: "C", "R".
        alone = mentions.length == 1
        letter = (batch.end[mentions.start] - batch.start[mentions.start] == 1) & (batch.case[mentions.start] == 0)
        mentions = mentions[~(alone & (letter | (batch.tag[mentions.start] == Tag.NUMBER)))]
        doc = batch.doc[mentions.start]
        of_mention, first = number(within(doc, mentions.key))
        return cls(doc[first], mentions[first], mentions, of_mention)

    def __len__(self) -> int:
        return len(self.doc)

    @property
    def key(self) -> Keys:
        return self.first.key

    def sum_over_words(self, token_values: Array) -> Floats:
        tokens = ranges(self.first.start, self.first.length)
        return sum_by(owners(self.first.length), token_values[tokens], len(self))


def noun_phrases(batch: Batch, max_words: int) -> Mentions:
    """Longest runs of adjectives followed by nouns. A run of more than `max_words` keeps its last words."""
    nominal, noun = is_nominal(batch.tag), is_noun(batch.tag)
    continues = nominal & batch.joins & shifted(nominal, -1, False) & (noun | ~shifted(noun, -1, False))
    start = np.flatnonzero(nominal & ~continues)
    last = np.flatnonzero(nominal & ~shifted(continues, 1, False))
    start, last = start[noun[last]], last[noun[last]]
    start = np.maximum(start, last + 1 - max_words)
    return Mentions.at(batch, start, last + 1 - start)


def ngrams(batch: Batch, max_words: int) -> Iterator[Mentions]:
    """For each length, the stretches that cross no punctuation and have no stop word at either end."""
    content, goes_on = is_content(batch.tag), shifted(batch.joins, 1, False)
    last = np.flatnonzero(content)
    key = batch.key[last]
    for length in range(1, max_words + 1):
        whole = content[last]
        yield Mentions(last[whole] - (length - 1), np.full(np.count_nonzero(whole), length), key[whole])
        longer = goes_on[last]
        last = last[longer] + 1
        key = key[longer] * batch.factor[last] + batch.key[last]


def known_terms(batch: Batch, terms: KeyTable, max_words: int = LONGEST_TERM) -> Mentions:
    """Wherever the text has one of the terms."""
    return Mentions.union(*(found[terms.find(found.key) >= 0] for found in ngrams(batch, max_words)))


def phrase_keys(phrases: Sequence[str]) -> Keys:
    """The keys that these phrases would have in a text. One without a word has the key 0."""
    tokens = tokenize(" ".join(phrases))
    lengths = np.fromiter(map(len, phrases), np.int64, len(phrases))
    bounds = np.searchsorted(tokens.start, offsets(lengths + 1))
    return _joined_keys(tokens.key, tokens.factor, bounds[:-1], np.diff(bounds))


def _joined_keys(key: Keys, factor: Keys, start: Ints, length: Ints) -> Keys:
    result = np.zeros(len(start), np.uint64)
    growing, done = np.flatnonzero(length), 0
    while len(growing):
        token = start[growing] + done
        result[growing] = result[growing] * factor[token] + key[token]
        done += 1
        growing = growing[length[growing] > done]
    return result
