"""A library after text analysis: the phrases that each paper mentions, and those that it chose."""

import re
from collections.abc import Sequence
from enum import IntFlag
from typing import Self

import numpy as np
from msgspec import Struct

from keymill.models.library import Papers
from keymill.records import Record, subject_keywords
from keymill.text.arrays import Ints, Keys, KeyTable, number, offsets, owners, ranges, sum_by, within
from keymill.text.batch import Batch, in_batches
from keymill.text.candidates import LONGEST_TERM, Mentions, ngrams
from keymill.text.tags import is_content
from keymill.text.terms import phrase_keys

COUNTED_WORDS = 4
"""Phrases of up to this many words have their papers counted."""
_SEARCH_WORDS = 2
_GLOSS = re.compile(r"(?<=\w) \([^()]*\)$")


class Role(IntFlag):
    """What a phrase is to a paper that has it in its keywords."""

    WHOLE = 1
    """One of the keywords, and not only a part of one."""
    MENTIONED = 2
    """In the paper's text too."""
    START = 4
    END = 8
    TITLE = 16
    ONE_WORD = 32
    TWO_WORDS = 64


class Phrases(Struct, frozen=True):
    """Each paper's distinct phrases, with a small number for each."""

    bounds: Ints
    key: Keys
    value: Ints

    @classmethod
    def of(cls, paper: Ints, key: Keys, value: Ints, papers: int) -> Self:
        order = np.argsort(paper, kind="stable")
        return cls(offsets(np.bincount(paper, minlength=papers)), key[order], value[order].astype(np.uint8))

    @classmethod
    def chain(cls, parts: Sequence["Phrases"]) -> Self:
        sizes = np.concatenate([np.diff(part.bounds) for part in parts])
        return cls(offsets(sizes), np.concatenate([p.key for p in parts]), np.concatenate([p.value for p in parts]))

    @property
    def paper(self) -> Ints:
        return owners(np.diff(self.bounds))

    def select(self, papers: Ints) -> "Phrases":
        sizes = np.diff(self.bounds)[papers]
        rows = ranges(self.bounds[papers], sizes)
        return Phrases(offsets(sizes), self.key[rows], self.value[rows])


class Corpus(Struct, frozen=True):
    papers: Papers
    mentioned: Phrases
    """With their weights as search terms."""
    chosen: Phrases
    """Keywords and their parts, with their roles."""

    @classmethod
    def of(cls, papers: Papers) -> Self:
        parts = [_analyse(records) for records in list(in_batches(papers.records)) or [[]]]
        return cls(papers, Phrases.chain([part[0] for part in parts]), Phrases.chain([part[1] for part in parts]))

    def __len__(self) -> int:
        return len(self.papers.records)

    @property
    def year(self) -> Ints:
        return np.array([record.year or 0 for record in self.papers.records], np.int64)

    def select(self, rows: Ints) -> "Corpus":
        papers = Papers([self.papers.records[i] for i in rows], [self.papers.fingerprints[i] for i in rows])
        return Corpus(papers, self.mentioned.select(rows), self.chosen.select(rows))


def keywords_of(record: Record) -> list[str]:
    """The record's keywords, each without a gloss in brackets: "hidden Markov model (HMM)"."""
    return [_GLOSS.sub("", keyword) for keyword in subject_keywords(record)]


def mentioned_phrases(batch: Batch, grams: Mentions) -> Phrases:
    """A short phrase's weight is its count, in which the title counts three times; a long one has none."""
    doc = batch.doc[grams.start]
    phrase, first = number(within(doc, grams.key))
    weight = sum_by(phrase, (1 + 2 * batch.in_title[grams.start]) * (grams.length <= _SEARCH_WORDS), len(first))
    return Phrases.of(doc[first], grams.key[first], np.minimum(weight, 250).astype(np.uint8), len(batch))


def _analyse(records: list[Record]) -> tuple[Phrases, Phrases]:
    batch = Batch(records, split_compounds=True)
    grams = Mentions.chain(ngrams(batch, LONGEST_TERM))
    paper, key, role = _keyword_parts(records)
    entry, first = number(within(paper, key))
    roles = np.zeros(len(first), np.int64)
    np.bitwise_or.at(roles, entry, role)
    mentions, entries = within(batch.doc[grams.start], grams.key), within(paper[first], key[first])
    roles |= Role.MENTIONED * (KeyTable.of(mentions).find(entries) >= 0)
    roles |= Role.TITLE * (KeyTable.of(mentions[batch.in_title[grams.start]]).find(entries) >= 0)
    chosen = Phrases.of(paper[first], key[first], roles, len(records))
    return mentioned_phrases(batch, grams[grams.length <= COUNTED_WORDS]), chosen


def _keyword_parts(records: list[Record]) -> tuple[Ints, Keys, Ints]:
    lists = [keywords_of(record) for record in records]
    keywords = [keyword for some in lists for keyword in some]
    paper = owners(np.array([len(some) for some in lists], np.int64))
    batch = Batch([Record(title=keyword) for keyword in keywords], split_compounds=True)
    parts = Mentions.chain(ngrams(batch, COUNTED_WORDS))
    keyword = batch.doc[parts.start]
    role = Role.START * (parts.start == batch.bounds[keyword]) + Role.END * (
        parts.last + 1 == batch.bounds[keyword + 1]
    )
    words = sum_by(batch.doc, is_content(batch.tag), len(keywords))
    whole = Role.WHOLE + Role.ONE_WORD * (words == 1) + Role.TWO_WORDS * (words == 2)
    return (
        np.concatenate([paper, paper[keyword]]),
        np.concatenate([phrase_keys(keywords), parts.key]),
        np.concatenate([whole, role]),
    )
