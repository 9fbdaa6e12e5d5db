"""What kinds of keyword a community chooses.

Computer scientists repeat their titles; many biology journals forbid that; indexers pick long phrases.
A count of such habits lets one ranker suit a field that it was never trained on.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from keymill.models.auto.corpus import Phrases, Role
from keymill.models.library import Own
from keymill.models.search import Related
from keymill.records import Record, venue_key
from keymill.text.arrays import Array, Flags, Floats, Ints, Keys, KeyTable, pick, sum_rows_by

TYPICAL = np.array([1.2, 1.4, 2.0, 1.5, 2.3, 0.8])
"""A paper's keywords in its title, elsewhere in its text and not in it; and of one, two and more words."""


class Habits(Struct, frozen=True):
    of_paper: Array
    """The columns of `TYPICAL`, and a last one that is 1 for a paper with keywords and an abstract."""
    venue: Ints
    venues: KeyTable
    of_venue: Array

    @classmethod
    def of(cls, chosen: Phrases, keys: Keys, has_body: Flags) -> Self:
        """`keys` are those of the papers' venues."""
        whole = np.flatnonzero(chosen.value & Role.WHOLE)
        paper, roles = chosen.paper[whole], chosen.value[whole]
        place = np.select([(roles & Role.TITLE) > 0, (roles & Role.MENTIONED) > 0], [0, 1], 2)
        length = np.select([(roles & Role.ONE_WORD) > 0, (roles & Role.TWO_WORDS) > 0], [3, 4], 5)
        of_paper = np.zeros((len(keys), len(TYPICAL) + 1), np.int32)
        np.add.at(of_paper, (paper, place), 1)
        np.add.at(of_paper, (paper, length), 1)
        of_paper[paper, -1] = 1
        of_paper[~has_body] = 0
        venues = KeyTable.of(keys)
        venue = venues.find(keys).astype(np.int32)
        return cls(of_paper, venue, venues, sum_rows_by(venue, of_paper, len(venues)))

    def expected(self, records: Sequence[Record], own: Own, *circles: Related) -> list[Floats]:
        """For each record, the habits of its venue and then of each circle of related papers.

        Where few papers speak, the answer leans on the wider group: venue on library, library on `TYPICAL`.
        """
        docs, own_counts = len(records), self.of_paper[own.paper]
        library = _leaning(self.of_venue.sum(0) - sum_rows_by(own.doc, own_counts, docs), TYPICAL, 25)
        row = self.venues.find(venue_keys(records))
        same_venue = (self.venue[own.paper] == row[own.doc])[:, None]
        counts = pick(self.of_venue, row) - sum_rows_by(own.doc, own_counts * same_venue, docs)
        venue = _leaning(counts, library, 15)
        return [venue, *(_leaning(sum_rows_by(c.doc, self.of_paper[c.paper], docs), venue, 4) for c in circles)]


def _leaning(counts: Array, prior: Floats, weight: float) -> Floats:
    means: Floats = (counts[:, :-1] + weight * prior) / (counts[:, -1:] + weight)
    return means


def venue_keys(records: Sequence[Record]) -> Keys:
    return np.array([xxh3_64_intdigest(venue_key(record.venue).encode()) for record in records], np.uint64)
