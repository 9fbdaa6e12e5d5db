"""All that `auto` keeps of a library."""

import re
from collections import Counter
from typing import Self

import numpy as np
from msgspec import Struct

from keymill.models.auto.builtin import Trees
from keymill.models.auto.corpus import Corpus, keywords_of
from keymill.models.auto.counts import Counts, recency, shares
from keymill.models.auto.habits import Habits
from keymill.models.auto.related import AuthorIndex, TextIndex
from keymill.models.library import Finder, Own, flatten
from keymill.records import Record
from keymill.text.arrays import Array, Flags, Ints, Keys, Lists, Strings, locate, offsets, within
from keymill.text.batch import Batch
from keymill.text.spelling import without_title_case
from keymill.text.tags import is_content, lexicon
from keymill.text.terms import phrase_keys


class Context(Struct, frozen=True):
    counts: Counts
    finder: Finder
    texts: TextIndex
    authors: AuthorIndex
    habits: Habits
    chosen: Lists
    """Each paper's keywords and their parts, as rows of the counts."""
    roles: Ints
    recency: Ints
    citations: Strings
    spellings: Strings
    """For each row of the counts that is a keyword, how authors spell it."""
    word_bounds: Ints
    words: Keys
    """The words of those keywords, without stop words."""
    trees: Trees | None = None
    """The ranker that was adapted to this library, if there is one."""

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        counts = Counts.of(corpus)
        rows, spellings = _spellings(corpus.papers.records, counts)
        spelled = dict(zip(rows.tolist(), spellings, strict=True))
        batch = Batch([Record(title=spelling) for spelling in spellings], split_compounds=True)
        content = is_content(batch.tag)
        return cls(
            counts=counts,
            finder=Finder.of(*flatten(corpus.papers.fingerprints)),
            texts=TextIndex.of(corpus, counts),
            authors=AuthorIndex.of(corpus),
            habits=Habits.of(corpus),
            chosen=Lists(corpus.chosen.bounds, counts.phrases.find(corpus.chosen.key).astype(np.int32)),
            roles=corpus.chosen.value,
            recency=recency(corpus),
            citations=Strings.of(map(_citation, corpus.papers.records)),
            spellings=Strings.of(spelled.get(row, "") for row in range(len(counts.phrases))),
            word_bounds=offsets(np.bincount(rows[batch.doc[content]], minlength=len(counts.phrases))).astype(np.int32),
            words=batch.key[content],
        )

    def without_own(self, counts: Counts, doc: Ints, keys: Keys, mentioned: Flags, own: Own) -> Array:
        """The counts of each record's distinct phrases, less the share of its own papers in this library."""
        table = counts.rows(keys)
        if len(own.doc):
            table[:, 0] -= np.bincount(own.doc, minlength=doc.max(initial=0) + 1)[doc] * mentioned
            pair, slots = self.chosen.slots(own.paper)
            own_keys = self.counts.phrases.keys[self.chosen.items[slots]]
            row = locate(within(own.doc[pair], own_keys), within(doc, keys))
            share = shares(self.roles[slots], self.recency[own.paper[pair]])
            np.subtract.at(table, row[row >= 0], share[row >= 0])
            np.maximum(table, 0, out=table)
        return table


def _citation(record: Record) -> str:
    return f"{record.title or record.id} ({record.year})" if record.year else record.title or record.id


def _spellings(records: list[Record], counts: Counts) -> tuple[Ints, list[str]]:
    """The rows of the keywords, in order, and their most common spellings."""
    uses = Counter(keyword for record in records for keyword in keywords_of(record))
    ranked = sorted(uses, key=lambda keyword: (-uses[keyword] * _care(keyword), keyword))
    rows, best = np.unique(counts.phrases.find(phrase_keys(ranked)), return_index=True)
    return rows, [without_title_case(ranked[place]) for place in best]


def _care(keyword: str) -> int:
    """Lists capitalise every keyword, or none. A spelling that does neither counts most: "ICT4D", "Fitts' law"."""
    odd_capitals = re.search(r"[a-z][A-Z]|[A-Z]{2}.*[a-z]|^[A-Z]\w+['’]s? [a-z]|^[A-Z\d]{2,6}$", keyword)
    if odd_capitals and keyword.lower() not in lexicon():
        return 25
    return 1 if keyword[0].isupper() else 5
