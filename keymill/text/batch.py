"""Many records, analysed once into flat arrays with one entry for each token."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from keymill.records import Field, Record
from keymill.text.arrays import Flags, Ints, Keys, offsets, owners, run_starts, shifted
from keymill.text.notices import without_notices
from keymill.text.tags import Tag, is_word, tag_in_context
from keymill.text.terms import Terms
from keymill.text.tokens import Case, tokenize

FIELDS: tuple[Field, ...] = ("title", "abstract", "text")
_BATCH_CHARACTERS = 400_000
"""Enough to spread NumPy's cost per call, and little enough for the arrays to stay in the CPU's cache."""
_BATCH_RECORDS = 1000


class Batch:
    def __init__(self, records: Sequence[Record], split_compounds: bool = False, terms: Terms | None = None) -> None:
        self.records = records
        self.terms = terms or Terms()
        parts = [part for record in records for part in _parts(record)]
        self.text = " ".join(parts)
        """All fields of all records, with a space between them."""
        self.part_start = offsets(np.fromiter(map(len, parts), np.int64, len(parts)) + 1)
        tokens = tokenize(self.text, split_compounds)

        # The dot of "E. coli" ends no sentence and splits no phrase.
        initial = (tokens.end - tokens.start == 1) & (tokens.case == Case.CAPITALISED)
        lower_word = is_word(tokens.tag) & (tokens.case == Case.LOWER)
        dot = (tokens.tag == Tag.FULL_STOP) & shifted(initial, -1, False) & shifted(lower_word, 1, False)
        kept = np.flatnonzero(~dot)
        tags = np.where(shifted(dot, 1, False), Tag.NOUN, tokens.tag).astype(np.int8)

        self.start: Ints = tokens.start[kept]
        self.end: Ints = tokens.end[kept]
        self.key: Keys = tokens.key[kept]
        self.factor: Keys = tokens.factor[kept]
        self.case: Ints = tokens.case[kept]
        self.glue: Ints = tokens.glue[kept]
        self.familiar: Flags = tokens.familiar[kept]
        self.ending: Ints = tokens.ending[kept]
        part_bounds = np.searchsorted(self.start, self.part_start)
        self.bounds: Ints = part_bounds[:: len(FIELDS)]
        """Each record's first token, and at last the number of tokens."""
        self.part: Ints = owners(np.diff(part_bounds))
        """The token's field, counted through all records."""
        self.doc: Ints = owners(np.diff(self.bounds))
        self.opens_field: Flags = run_starts(self.part)
        self.word_tag: Ints = tags[kept]
        """The tag that the word has on its own."""
        self.tag: Ints = tag_in_context(self.word_tag, tokens.verb_too[kept], self.opens_field)

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def position(self) -> Ints:
        """The token's place in its record, from 0."""
        return np.arange(len(self.doc)) - self.bounds[self.doc]

    @cached_property
    def in_title(self) -> Flags:
        return self.start < self.part_start[1 :: len(FIELDS)][self.doc]

    @cached_property
    def opens_sentence(self) -> Flags:
        return self.opens_field | shifted(self.tag == Tag.FULL_STOP, -1, True)

    @cached_property
    def joins(self) -> Flags:
        """Whether a phrase may run from the token before into this one."""
        word = is_word(self.tag)
        return word & shifted(word, -1, False) & ~self.opens_field


def _parts(record: Record) -> tuple[str, str, str]:
    return (
        _calmed(record.title),
        without_notices(_calmed(record.abstract)),
        without_notices(_calmed(record.text).replace("\n", "¶")),
    )


def _calmed(text: str) -> str:
    """Several words all in capitals are read in lower case; otherwise each would pass for an acronym."""
    if text.isupper() and " " in text and len(lower := text.lower()) == len(text):
        return lower
    return text


def in_batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Consecutive records, as many at a time as are analysed fastest."""
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += len(record.title) + len(record.abstract) + len(record.text)
        if size >= _BATCH_CHARACTERS or len(batch) >= _BATCH_RECORDS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
