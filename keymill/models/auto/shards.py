"""What `auto` counts in a part of a library."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct

from keymill.models.auto.corpus import Corpus, Phrases, keywords_of
from keymill.models.auto.habits import venue_keys
from keymill.models.auto.related import author_keys, search_terms
from keymill.models.library import KeyLists
from keymill.records import Record
from keymill.text.arrays import Flags, Ints, Keys, Strings


class Facts(Struct, frozen=True):
    """What is small enough to hold for all papers at once."""

    chosen: Phrases
    fingerprints: KeyLists
    authors: KeyLists
    citations: Strings
    year: Ints
    venue: Keys
    has_body: Flags

    @classmethod
    def chain(cls, parts: Sequence["Facts"]) -> Self:
        return cls(
            Phrases.chain([part.chosen for part in parts]),
            KeyLists.chain([part.fingerprints for part in parts]),
            KeyLists.chain([part.authors for part in parts]),
            Strings.chain([part.citations for part in parts]),
            np.concatenate([part.year for part in parts]),
            np.concatenate([part.venue for part in parts]),
            np.concatenate([part.has_body for part in parts]),
        )


class Shard(Struct, frozen=True):
    facts: Facts
    mentioned: Keys
    """Each phrase once for each paper that has it."""
    search_terms: Phrases
    spellings: dict[str, int]

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        records = corpus.papers.records
        facts = Facts(
            corpus.chosen,
            KeyLists.of(corpus.papers.fingerprints),
            author_keys(records),
            Strings.of(map(_citation, records)),
            corpus.year,
            venue_keys(records),
            np.array([bool(record.abstract or record.text) for record in records], bool),
        )
        spellings = Counter(keyword for record in records for keyword in keywords_of(record))
        return cls(facts, corpus.mentioned.key, search_terms(corpus), dict(spellings))


def _citation(record: Record) -> str:
    return f"{record.title or record.id} ({record.year})" if record.year else record.title or record.id
