"""The keywords of a record's related papers, as votes for phrases."""

from typing import NamedTuple

import numpy as np

from keymill.models.auto.context import Context
from keymill.models.auto.corpus import Role
from keymill.models.search import Related
from keymill.text.arrays import Floats, Ints, Keys, KeyTable, max_by, pick, sum_by, within


class Tally(NamedTuple):
    chose: Floats
    """The weight of the related papers that have the phrase as a keyword."""
    inside: Floats
    """The same for those that have it as a keyword or within one."""
    unmentioned: Floats
    """The same for those that chose it without mentioning it."""
    voters: Floats
    """How many chose it."""
    closest: Floats
    """How close the closest of them is."""


class Votes:
    """One row for each record and phrase that some related paper has in its keywords."""

    def __init__(self, related: Related, weight: Floats, context: Context) -> None:
        pair, slots = context.chosen.slots(related.paper)
        doc, row, roles = related.doc[pair], context.chosen.items[slots], context.roles[slots]
        self._phrases = KeyTable.of(keys := within(doc, context.counts.phrases.keys[row]))
        phrase, size = self._phrases.find(keys), len(self._phrases)
        self.doc, self.row = np.zeros(size, np.int64), np.zeros(size, np.int64)
        self.doc[phrase], self.row[phrase] = doc, row

        whole, weight = (roles & Role.WHOLE) > 0, weight[pair]
        unmentioned = whole & ((roles & Role.MENTIONED) == 0)
        sums = (sum_by(phrase, vote, size) for vote in (weight * whole, weight, weight * unmentioned, whole))
        self._table = np.column_stack([*sums, max_by(phrase, related.closeness[pair] * whole, size)])
        self.tally = Tally(*self._table.T)

    def on(self, doc: Ints, keys: Keys) -> Tally:
        return Tally(*pick(self._table, self._phrases.find(within(doc, keys))).T)
