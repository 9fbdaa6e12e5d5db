"""Many records, analysed once into flat arrays with one entry for each token."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from keymill.records import Field, Record
from keymill.text.arrays import Flags, Ints, Keys, offsets, owners, run_starts, shifted
from keymill.text.languages import language_of, unsupported_script
from keymill.text.notices import without_notices
from keymill.text.spacy_tags import retagged
from keymill.text.tags import Tag, is_content, is_noun, is_word, tag_in_context
from keymill.text.terms import Terms
from keymill.text.tokens import Case, Tokens, tokenize

FIELDS: tuple[Field, ...] = ("title", "abstract", "text")
_PARAGRAPH = "¶"
BATCH_CHARACTERS = 400_000
"""Enough to spread NumPy's cost per call, and little enough for the arrays to stay in the CPU's cache."""
_BATCH_RECORDS = 1000


class Batch:
    def __init__(
        self, records: Sequence[Record], split_compounds: bool = False, terms: Terms | None = None, tagger: str = ""
    ) -> None:
        """`tagger` names a spaCy pipeline to use in place of the built-in tags."""
        self.records = records
        self.terms = terms or Terms()
        parts = [part for record in records for part in _parts(record)]
        self.text = " ".join(parts)
        """All fields of all records, with a space between them."""
        self.part_start = offsets(np.fromiter(map(len, parts), np.int64, len(parts)) + 1)
        tokens, self.languages = _tokenize(self.text, self.part_start[:: len(FIELDS)], split_compounds)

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
        if tagger:
            self.tag = retagged(tagger, parts, self.part_start, self.end, self.tag)

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def position(self) -> Ints:
        """The token's place in its record, from 0."""
        return np.arange(len(self.doc)) - self.bounds[self.doc]

    @cached_property
    def word_position(self) -> Ints:
        """How many words of its record stand before the token."""
        before = offsets(is_word(self.tag).view(np.int8))
        return before[:-1] - before[self.bounds[self.doc]]

    @cached_property
    def in_title(self) -> Flags:
        return self.start < self.part_start[1 :: len(FIELDS)][self.doc]

    @cached_property
    def opens_sentence(self) -> Flags:
        return self.opens_field | shifted(self.tag == Tag.FULL_STOP, -1, True)

    @cached_property
    def sentence(self) -> Ints:
        """The number of the token's sentence in its record, from 0."""
        opened = offsets(self.opens_sentence.view(np.int8))
        return opened[1:] - 1 - opened[self.bounds[self.doc]]

    @cached_property
    def opens_paragraph(self) -> Flags:
        stops = np.flatnonzero(self.tag == Tag.FULL_STOP)
        breaks = np.zeros(len(self.tag), bool)
        breaks[stops] = [self.text[start] == _PARAGRAPH for start in self.start[stops].tolist()]
        return self.opens_field | shifted(breaks, -1, True)

    @cached_property
    def joins(self) -> Flags:
        """Whether a phrase may run from the token before into this one."""
        word = is_word(self.tag)
        return word & shifted(word, -1, False) & ~self.opens_field

    @cached_property
    def links(self) -> Flags:
        """Words such as the French "de", between two nouns that they join into one term."""
        foreign = np.array(list(map(bool, self.languages)), bool)[self.doc]
        noun = is_noun(self.tag)
        between = shifted(noun, -1, False) & self.joins & shifted(noun & self.joins, 1, False)
        links: Flags = foreign & (self.tag == Tag.OF) & between
        return links

    def texts(self, first: Ints, last: Ints) -> list[str]:
        """The text from each first token through each last one."""
        return [self.text[a:b] for a, b in zip(self.start[first].tolist(), self.end[last].tolist(), strict=True)]

    def documents(self) -> list[str]:
        """Each record's fields as one running text."""
        parts = [self.text[start : end - 1].strip() for start, end in pairwise(self.part_start.tolist())]
        return [
            " ".join(filter(None, (title + "." * title[-1:].isalnum(), abstract, text))).replace(_PARAGRAPH, " ")
            for title, abstract, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        ]

    def words_of_documents(self, included: Flags) -> list[str]:
        """For each record, its included tokens with spaces between them."""
        tokens = np.flatnonzero(included)
        words = self.texts(tokens, tokens)
        return [" ".join(words[start:end]) for start, end in pairwise(np.searchsorted(tokens, self.bounds).tolist())]

    def passages(self, opens: Flags, tokens: Ints) -> tuple[list[str], Ints]:
        """The sentences or paragraphs that hold some tokens, in order, and which of them holds each token."""
        edges = np.append(np.flatnonzero(opens), len(opens))
        used, of_token = np.unique(np.searchsorted(edges, tokens, "right") - 1, return_inverse=True)
        return [text.rstrip(_PARAGRAPH) for text in self.texts(edges[used], edges[used + 1] - 1)], of_token


def _tokenize(text: str, starts: Ints, split_compounds: bool) -> tuple[Tokens, list[str]]:
    """The tokens, and each record's language. Only a record with few English words is looked at twice."""
    tokens = tokenize(text, split_compounds)
    bounds = np.searchsorted(tokens.start, starts)
    word = is_word(tokens.tag)
    words, stop_words, familiar = (
        np.diff(offsets((word & flags).view(np.int8))[bounds])
        for flags in (word, ~is_content(tokens.tag), tokens.familiar)
    )
    languages, again = [""] * len(words), []
    for doc in np.flatnonzero((stop_words < 0.25 * words) | (familiar < 0.7 * words)).tolist():
        start, own = starts[doc], text[starts[doc] : starts[doc + 1]]
        if language := language_of(own):
            languages[doc] = language
            some = tokenize(own, split_compounds, language)
            again.append(replace(some, start=some.start + start, end=some.end + start))
    if again:
        kept = np.repeat([not language for language in languages], np.diff(bounds))
        tokens = Tokens.merged([tokens[kept], *again])
    return tokens, languages


def _parts(record: Record) -> tuple[str, str, str]:
    return (
        _calmed(record.title),
        without_notices(_calmed(record.abstract)),
        without_notices(_calmed(record.text).replace("\n", _PARAGRAPH)),
    )


def _calmed(text: str) -> str:
    """Several words all in capitals are read in lower case; otherwise each would pass for an acronym."""
    if text.isupper() and " " in text and not unsupported_script(text) and len(lower := text.lower()) == len(text):
        return lower
    return text


def in_batches(records: Iterable[Record], characters: int = BATCH_CHARACTERS) -> Iterator[list[Record]]:
    """Consecutive records, as many at a time as are analysed fastest."""
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += len(record.title) + len(record.abstract) + len(record.text)
        if size >= characters or len(batch) >= _BATCH_RECORDS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
