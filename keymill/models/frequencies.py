"""In how many of a library's papers each phrase stands."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct

from keymill.models.library import Finder, Papers, flatten
from keymill.records import Record
from keymill.text.arrays import Flags, Floats, Ints, KeyTable, max_by, number, owners, pick, ranges, within
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, content_phrases
from keymill.text.tags import Tag


class Frequencies(Struct, frozen=True):
    finder: Finder
    papers: int
    phrases: KeyTable
    count: Ints

    @classmethod
    def of(cls, library: Sequence[Record], max_words: int, tagger: str) -> Self:
        """Count the phrases that hold no stop word."""
        papers, found = Papers.of(library), []
        for batch in papers.batches(tagger):
            mentions = content_phrases(batch, max_words)
            found.append(mentions.key[number(within(batch.doc[mentions.start], mentions.key))[1]])
        keys, count = np.unique(np.concatenate(found), return_counts=True)
        finder = Finder.of(*flatten(papers.fingerprints))
        return cls(finder, len(papers.records), KeyTable.of(keys), count.astype(np.int32))

    def idf(self, batch: Batch, candidates: Candidates, estimated: Flags | bool = False) -> Floats:
        """log₂((N + 1) / n), where the record counts once among the N papers and the n that have the phrase.

        A phrase of a kind that was not counted stands in no other paper or, if `estimated`, where its rarest word does.
        """
        copies = np.bincount(self.finder.own(batch.records).doc, minlength=len(batch))[candidates.doc]
        count = pick(self.count, self.phrases.find(candidates.key))
        if np.any(estimated):
            tokens, owner = ranges(candidates.first.start, candidates.first.length), owners(candidates.first.length)
            of_word = pick(self.count, self.phrases.find(batch.key[tokens]))
            counted = batch.tag[tokens] > Tag.NUMBER
            count = np.where(estimated, -max_by(owner[counted], -of_word[counted], len(count), -self.papers), count)
        others = np.maximum(count - copies, 0)
        idf: Floats = np.log2((self.papers - copies + 2) / (others + 1))
        return idf
