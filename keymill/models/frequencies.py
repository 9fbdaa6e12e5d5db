"""In how many of a library's papers each phrase stands."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from msgspec import Struct

from keymill.models.library import Finder, KeyLists, Papers
from keymill.models.spools import KeyCounter
from keymill.text.arrays import Floats, Ints, Keys, KeyTable, max_by, number, owners, pick, ranges, within
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, content_phrases
from keymill.text.tags import Tag

_MOST_PHRASES = 16_000_000
"""A library that has more loses its rarest, which then count as found in no other paper."""


class PhraseShard(Struct, frozen=True):
    fingerprints: KeyLists
    phrases: Keys
    """Each once for each paper that has it."""

    @classmethod
    def of(cls, papers: Papers, max_words: int, tagger: str) -> Self:
        """The phrases that hold no stop word."""
        found = []
        for batch in papers.batches(tagger):
            mentions = content_phrases(batch, max_words)
            found.append(mentions.key[number(within(batch.doc[mentions.start], mentions.key))[1]])
        return cls(KeyLists.of(papers.fingerprints), np.concatenate(found))


class Frequencies(Struct, frozen=True):
    finder: Finder
    papers: int
    phrases: KeyTable
    count: Ints

    @classmethod
    def merged(cls, shards: Iterable[PhraseShard]) -> Self:
        parts, counter = [], KeyCounter()
        for shard in shards:
            parts.append(shard.fingerprints)
            counter.add(shard.phrases)
        fingerprints, (keys, count) = KeyLists.chain(parts), counter.counts(1, _MOST_PHRASES)
        return cls(Finder.of_lists(fingerprints), len(fingerprints.sizes), KeyTable.of(keys), count)

    def idf(self, batch: Batch, candidates: Candidates, counted_words: int = 0) -> Floats:
        """log₂((N + 1) / n), where the record counts once among the N papers and the n that have the phrase.

        A phrase that was not counted stands in no other paper. Given the longest that were counted, one that is longer
        or holds a stop word stands where its rarest word does.
        """
        copies = np.bincount(self.finder.own(batch.records).doc, minlength=len(batch))[candidates.doc]
        count = pick(self.count, self.phrases.find(candidates.key))
        stop_words = candidates.sum_over_words((batch.tag <= Tag.NUMBER) & ~batch.links)
        if counted_words and (estimated := (candidates.first.length > counted_words) | (stop_words > 0)).any():
            tokens, owner = ranges(candidates.first.start, candidates.first.length), owners(candidates.first.length)
            of_word = pick(self.count, self.phrases.find(batch.key[tokens]))
            counted = batch.tag[tokens] > Tag.NUMBER
            count = np.where(estimated, -max_by(owner[counted], -of_word[counted], len(count), -self.papers), count)
        others = np.maximum(count - copies, 0)
        idf: Floats = np.log2((self.papers - copies + 2) / (others + 1))
        return idf
