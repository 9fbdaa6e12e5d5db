"""What the built-in ranker practises on: papers, each with a library and statistics as some user might have them."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from keymill.models.auto.builtin import Statistics
from keymill.models.auto.context import Context
from keymill.models.auto.corpus import Corpus, Phrases
from keymill.models.auto.counts import Counts, Usage
from keymill.models.auto.passes import can_teach
from keymill.records import Record
from keymill.text.arrays import Flags, Ints, KeyTable, offsets
from keymill.text.batch import Batch
from keymill.text.candidates import LONGEST_TERM, Mentions, ngrams

_FOLDS = 4
_SPLITS = (0.4, 0.55, 0.7, 0.82, 0.92)
_PAPERS_PER_LESSON = 24
_LIBRARIES = {"whole": 0.17, "earlier": 0.38, "sample": 0.24, "none": 0.13, "unlabelled": 0.04, "foreign": 0.04}


class Lesson(NamedTuple):
    records: list[Record]
    context: Context
    builtin: Statistics


def lessons(corpus: Corpus, field: Ints, indexed: Flags, papers: int, seed: int) -> Iterator[Lesson]:
    """`field` numbers each paper's field of science. The statistics of a lesson never count its own papers."""
    dice = np.random.default_rng(seed)
    records = corpus.papers.records
    year = corpus.year
    _, file = np.unique([record.source for record in records], return_inverse=True)
    fold = np.array([prints[0] % _FOLDS if prints else 0 for prints in corpus.papers.fingerprints])
    usable = np.array([can_teach(record) for record in records])
    # A small field gets more than its share, and so do a field's later papers.
    sizes = np.bincount(field, usable)
    latest = np.array([year[field == number].max(initial=0) for number in range(len(sizes))])
    chance = usable * np.maximum(sizes[field], 1) ** -0.2 * (0.15 + 0.5 ** ((latest[field] - year) / 5))
    chance[indexed] /= 3

    @cache
    def counts(members: bytes) -> Counts:
        return Counts.of(corpus.select(np.flatnonzero(np.frombuffer(members, bool)))).common()

    @cache
    def context(members: bytes) -> Context:
        return Context.of(corpus.select(np.flatnonzero(np.frombuffer(members, bool))))

    for _ in range(papers // _PAPERS_PER_LESSON):
        centre = dice.choice(len(records), p=chance / chance.sum())
        kind = dice.choice(list(_LIBRARIES), p=list(_LIBRARIES.values()))
        kind = "whole" if indexed[centre] else kind
        home = field == field[centre] if dice.random() < 0.65 else file == file[centre]
        # Users mostly rank papers that are newer than all that the statistics and their library know.
        split = np.quantile(year[(field == field[centre]) & usable], dice.choice(_SPLITS), method="lower")
        later = (field == field[centre]) & (year >= split)
        if split and (kind == "earlier" or dice.random() < 0.6):
            unseen, pupils = later, home & usable & later & (year <= split + 2)
        else:
            unseen = fold == fold[centre]
            pupils = home & usable & unseen
        builtin = counts((~(unseen if dice.random() < 0.75 else home)).tobytes())

        if kind == "earlier":
            library = context((home & ~later).tobytes())
        elif kind in ("whole", "foreign", "none"):
            library = context({"whole": home, "foreign": field != field[centre], "none": home & False}[kind].tobytes())
        else:
            size = min(int(np.exp(dice.uniform(np.log(10), np.log(3000)))), home.sum())
            sample = corpus.select(np.sort(dice.choice(np.flatnonzero(home), size, replace=False)))
            library = Context.of(_unlabelled(sample) if kind == "unlabelled" else sample)

        if rows := np.flatnonzero(pupils).tolist():
            weights = chance[rows] / chance[rows].sum()
            chosen = dice.choice(rows, min(_PAPERS_PER_LESSON, len(rows)), replace=False, p=weights)
            some = [_as_users_have_it(records[row], dice) for row in chosen]
            builtin = _as_for_another_field(builtin, some, dice) if dice.random() < 0.35 else builtin
            yield Lesson(some, library, Statistics(builtin, KeyTable.of(np.zeros(0, np.uint64))))


def _as_for_another_field(builtin: Counts, records: list[Record], dice: np.random.Generator) -> Counts:
    """The statistics as they would be if they knew little of these papers' technical words."""
    batch = Batch(records, split_compounds=True)
    words, word = np.unique(batch.key, return_inverse=True)
    usage = Usage.of(builtin.rows(words))
    technical = (usage.inside_and_mention + 1) / (usage.mention + 5)
    hidden = dice.random(len(words)) < np.minimum(technical * dice.uniform(1, 6), 0.9)
    before = offsets(hidden[word].view(np.int8))
    grams = Mentions.chain(ngrams(batch, LONGEST_TERM))
    grams = grams[before[grams.last + 1] > before[grams.start]]
    table = builtin.table.copy()
    for keys, kept in ((grams.key, 0.0), (words[hidden], 0.02)):
        rows = builtin.phrases.find(keys)
        rows = rows[rows >= 0]
        table[rows] = 0
        table[rows, 0] = builtin.table[rows, 0] * kept * dice.random(len(rows))
    return replace(builtin, table=table)


def _unlabelled(corpus: Corpus) -> Corpus:
    records = [replace(record, keywords=()) for record in corpus.papers.records]
    nothing = np.zeros(0, np.int64)
    chosen = Phrases.of(nothing, nothing.astype(np.uint64), nothing, len(records))
    return Corpus(replace(corpus.papers, records=records), corpus.mentioned, chosen)


def _as_users_have_it(record: Record, dice: np.random.Generator) -> Record:
    """Some records come without authors, without an abstract, or as one text with no title of its own."""
    if dice.random() < 0.2:
        record = replace(record, authors=())
    luck = dice.random()
    if luck < 0.025 and record.doi and record.title:
        return replace(record, abstract="", text="")
    if luck < 0.05:
        return replace(record, title="")
    if luck < 0.07 and record.doi:
        return replace(record, title="", abstract=f"{record.title}. {record.abstract}")
    return record
