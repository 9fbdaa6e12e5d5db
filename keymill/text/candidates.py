"""Candidate phrases: the stretches of a batch's text that could be keyphrases."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Self

import numpy as np
from msgspec import Struct, structs

from keymill.text.arrays import (
    Array,
    Flags,
    Floats,
    Ints,
    Keys,
    KeyTable,
    max_by,
    number,
    owners,
    ranges,
    run_starts,
    shifted,
    sum_by,
    top,
    within,
)
from keymill.text.batch import Batch
from keymill.text.tags import Tag, is_content, is_nominal, is_noun
from keymill.text.terms import joined_keys
from keymill.text.tokens import Glue

LONGEST_TERM = 8
"""Words in the longest known term that is looked for in a text."""


class Mentions(Struct, frozen=True):
    """Stretches of tokens."""

    start: Ints
    length: Ints
    key: Keys

    @classmethod
    def at(cls, batch: Batch, start: Ints, length: Ints) -> Self:
        return cls(start, length, joined_keys(batch.key, batch.factor, start, length))

    @classmethod
    def chain(cls, parts: Iterable["Mentions"]) -> Self:
        return cls(*map(np.concatenate, zip(*map(structs.astuple, parts), strict=True)))

    @classmethod
    def union(cls, *parts: "Mentions") -> "Mentions":
        """Each stretch once, in the order of the text."""
        joined = cls.chain(parts)
        place = (joined.start << 24) + joined.length
        order = np.argsort(place, kind="stable")
        return joined[order[run_starts(place[order])]]

    def __getitem__(self, rows: Ints | Flags) -> "Mentions":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Mentions(self.start[rows], self.length[rows], self.key[rows])

    @property
    def last(self) -> Ints:
        return self.start + self.length - 1

    def texts(self, batch: Batch) -> list[str]:
        return batch.texts(self.start, self.last)

    def sum_over_words(self, token_values: Array) -> Floats:
        return sum_by(owners(self.length), token_values[ranges(self.start, self.length)], len(self.start))

    def inside(self, others: "Mentions") -> Ints:
        """How many longer ones of the others hold each of these."""
        held = np.zeros(len(self.start), np.int64)
        tokens = int(max(self.last.max(initial=0), others.last.max(initial=0))) + 2
        for length in np.unique(self.length).tolist():
            longer, mine = others[others.length > length], self.length == length
            opened = np.bincount(longer.start, minlength=tokens) - np.bincount(
                longer.last + 2 - length, minlength=tokens
            )
            held[mine] = np.cumsum(opened)[self.start[mine]]
        return held


class Candidates(Struct, frozen=True):
    """Each document's distinct phrases, in order of first mention."""

    doc: Ints
    first: Mentions
    mentions: Mentions
    of_mention: Ints
    """The candidate that each mention belongs to."""

    @classmethod
    def of(cls, batch: Batch, mentions: Mentions) -> Self:
        """Group mentions, which are in the order of the text, by their stems.

        The user's terms have the last word: a vocabulary's take the mentions' place, and blocked ones are left out.
        """
        if len(batch.terms.vocabulary):
            mentions = known_terms(batch, batch.terms.vocabulary)
            mentions = mentions[np.array([bool(batch.terms.term_for(text)) for text in mentions.texts(batch)], bool)]
        if len(batch.terms.blocked):
            mentions = mentions[batch.terms.blocked.find(mentions.key) < 0]
        # A lone letter or number is no phrase, except for the few that name something: "C", "R".
        alone = mentions.length == 1
        letter = (batch.end[mentions.start] - batch.start[mentions.start] == 1) & (batch.case[mentions.start] == 0)
        return cls.grouped(batch, mentions[~(alone & (letter | (batch.tag[mentions.start] == Tag.NUMBER)))])

    @classmethod
    def grouped(cls, batch: Batch, mentions: Mentions) -> Self:
        """Without the user's terms, for words that only help to score phrases."""
        doc = batch.doc[mentions.start]
        of_mention, first = number(within(doc, mentions.key))
        return cls(doc[first], mentions[first], mentions, of_mention)

    def __len__(self) -> int:
        return len(self.doc)

    @property
    def key(self) -> Keys:
        return self.first.key

    @property
    def count(self) -> Ints:
        """How often each is mentioned."""
        return np.bincount(self.of_mention, minlength=len(self))

    def only(self, kept: Flags) -> "Candidates":
        mentioned = kept[self.of_mention]
        of_mention = (np.cumsum(kept) - 1)[self.of_mention[mentioned]]
        return Candidates(self.doc[kept], self.first[kept], self.mentions[mentioned], of_mention)

    def best(self, score: Floats, most: int) -> "Candidates":
        """Each document's best candidates; among equals, the earliest."""
        kept = np.zeros(len(self), bool)
        kept[top(self.doc, score, most)] = True
        return self.only(kept)

    def commonest(self, most: int) -> "Candidates":
        """The candidates that cover the most words of each document, for methods that compare all with all."""
        return self.best((self.count * np.minimum(self.first.length, 2)).astype(np.float32), most)

    def for_each_document(self, score: Callable[[int, slice], Floats]) -> Floats:
        """Scores from a function that is given each document's number and its candidates' rows, if it has any."""
        starts = np.flatnonzero(run_starts(self.doc)).tolist()
        scores = np.zeros(len(self))
        for start, end in pairwise([*starts, len(self)]):
            scores[start:end] = score(int(self.doc[start]), slice(start, end))
        return scores

    def mentions_of(self, rows: slice) -> slice:
        """The mentions of one document's candidates. They begin with its first candidate's first."""
        start = np.searchsorted(self.mentions.start, self.first.start[rows.start])
        end = np.searchsorted(self.mentions.start, self.first.start[rows.stop]) if rows.stop < len(self) else None
        return slice(start, end)

    def sum_over_words(self, token_values: Array) -> Floats:
        return self.first.sum_over_words(token_values)


def noun_phrases(
    batch: Batch, max_words: int, min_words: int = 1, *, mixed: bool = False, among: Flags | bool = True
) -> Mentions:
    """Longest runs of adjectives followed by nouns. A run of more than `max_words` keeps its last words.

    Those of fewer than `min_words` are left out, unless their document has no longer one. If `mixed`,
    adjectives may stand between the nouns too, as in "time varying system". Only tokens `among` these count.
    """
    nominal, noun = _linked(batch, is_nominal(batch.tag) & among), _linked(batch, is_noun(batch.tag) & among)
    continues = nominal & batch.joins & shifted(nominal, -1, False) & (mixed | noun | ~shifted(noun, -1, False))
    starts, nouns = np.flatnonzero(nominal & ~continues), np.flatnonzero(noun)
    run = np.cumsum(nominal & ~continues)[nouns] - 1
    closes = shifted(run_starts(run), 1, True)
    start, last = starts[run[closes]], nouns[closes]
    start = np.maximum(start, last + 1 - max_words)
    start += batch.links[start]
    length, doc = last + 1 - start, batch.doc[start]
    kept = length >= np.minimum(max_by(doc, length, len(batch)), min_words)[doc]
    return Mentions.at(batch, start[kept], length[kept])


def ngrams(batch: Batch, max_words: int) -> Iterator[Mentions]:
    """For each length, the stretches that cross no punctuation and have no stop word at either end."""
    content, goes_on = is_content(batch.tag), shifted(batch.joins, 1, False)
    tight = batch.glue == Glue.TIGHT
    last, closes = np.flatnonzero(content & ~tight), content & ~shifted(tight, 1, False)
    key = batch.key[last]
    for length in range(1, max_words + 1):
        whole = closes[last]
        yield Mentions(last[whole] - (length - 1), np.full(np.count_nonzero(whole), length), key[whole])
        longer = goes_on[last]
        last = last[longer] + 1
        key = key[longer] * batch.factor[last] + batch.key[last]


def stretches(batch: Batch, included: Flags, max_words: int) -> Mentions:
    """Every run of included words and every part of one, in the order of the text."""
    included = _linked(batch, included)
    token = np.flatnonzero(included)
    ends = np.flatnonzero(included & ~shifted(included & batch.joins, 1, False))
    longest = np.minimum(ends[np.searchsorted(ends, token)] + 1 - token, max_words)
    found = Mentions.at(batch, np.repeat(token, longest), ranges(np.ones_like(longest), longest))
    return found[~batch.links[found.start] & ~batch.links[found.last]]


def content_phrases(batch: Batch, max_words: int) -> Mentions:
    """The stretches that hold no stop word and no number."""
    return stretches(batch, is_content(batch.tag) & (batch.tag != Tag.NUMBER), max_words)


def _linked(batch: Batch, included: Flags) -> Flags:
    """With the links, such as "de", that stand between two included words."""
    return included | (batch.links & shifted(included, -1, False) & shifted(included, 1, False))


def known_terms(batch: Batch, terms: KeyTable, max_words: int = LONGEST_TERM) -> Mentions:
    """Wherever the text has one of the terms."""
    return Mentions.union(*(found[terms.find(found.key) >= 0] for found in ngrams(batch, max_words)))
