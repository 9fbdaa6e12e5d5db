"""R. Meng et al., "Deep Keyphrase Generation", ACL 2017."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING, Annotated

import numpy as np
from msgspec import Meta, Struct

from keymill.formats.values import distinct_keywords
from keymill.models.method import Ranking
from keymill.models.neural.inputs import LONGEST, READ, candidates_of, commonest, read, read_tokens
from keymill.models.neural.method import NeuralMethod
from keymill.models.trained import check_enough
from keymill.models.vectors import VectorStore
from keymill.records import Record, subject_keywords
from keymill.text.arrays import Floats, Ints, Keys, KeyTable, Strings, number, offsets, total_for, within
from keymill.text.batch import Batch, in_batches
from keymill.text.candidates import Candidates
from keymill.text.spelling import without_title_case
from keymill.text.stems import BASE
from keymill.text.tags import is_content
from keymill.text.terms import joined_keys, phrase_keys

if TYPE_CHECKING:
    from keymill.models.neural.generator import Generator

_MOST_GENERATED = 4000
_MOST_KEYWORDS = 12


class Writer(Struct, frozen=True):
    words: KeyTable
    generated: KeyTable
    """The words of the library's keywords that the network can give without copying."""
    keywords: KeyTable
    spellings: Strings
    weights: bytes


class CopyRNN(NeuralMethod, frozen=True):
    """A network, trained on the library, that writes keyphrases word by word, and may copy words from the text."""

    paper = "Meng et al., Deep Keyphrase Generation, ACL 2017"
    learned = Writer

    beam: Annotated[int, Meta(ge=1, le=200, description="The phrases of each length that the search keeps.")] = 20

    def fit(self, library: Sequence[Record]) -> Writer:
        teachers = self.sample(library)
        from keymill.models.neural.generator import Generator
        from keymill.models.neural.training import train

        words = commonest(batch.key[batch.position < READ] for batch in self.batches(teachers))
        generated = commonest(chain.from_iterable(_keywords(teachers)), _MOST_GENERATED)
        examples = [example for batch in self.batches(teachers) for example in _examples(batch, words, generated)]
        check_enough(examples, "a keyword whose words are in their text or in another keyword")

        uses = Counter(without_title_case(keyword) for record in teachers for keyword in _distinct(record))
        spellings = [keyword for keyword, _ in uses.most_common()]
        keys, usual = np.unique(phrase_keys(spellings), return_index=True)
        weights = train(lambda: Generator(len(words), len(generated) + 1, self.size), examples, self)
        return Writer(words, generated, KeyTable.of(keys), Strings.of(spellings[row] for row in usual), weights)

    def load(self, fitted: bytes | None, store: VectorStore | None) -> tuple[Writer, "Generator"]:
        writer: Writer = super().load(fitted, store)
        from keymill.models.neural.generator import Generator
        from keymill.models.neural.training import restored

        return writer, restored(Generator(len(writer.words), len(writer.generated) + 1, self.size), writer.weights)

    def rank(self, batch: Batch, learned: tuple[Writer, "Generator"]) -> Ranking:
        writer, candidates = learned[0], candidates_of(batch, learned[0].keywords)
        doc, key, chance = self._written(batch, *learned)
        written, in_text = within(doc, key), within(candidates.doc, candidates.key)
        score = total_for(in_text, written, chance)
        if len(batch.terms.vocabulary):
            return Ranking(candidates, score)

        # The network writes stems, so a phrase that the text lacks takes the spelling of a library's keyword.
        _, first = number(written)
        keyword = writer.keywords.find(key[first])
        absent = (keyword >= 0) & (total_for(written[first], in_text) == 0) & (batch.terms.blocked.find(key[first]) < 0)
        spellings = [writer.spellings[row] for row in keyword[absent].tolist()]
        scores = np.append(score[score > 0], chance[first[absent]])
        return _Ranking(candidates.only(score > 0), scores, doc[first[absent]], spellings)

    def _written(self, batch: Batch, writer: Writer, generator: "Generator") -> tuple[Ints, Keys, Floats]:
        """Each phrase that the search finds: its record, its key and its probability."""
        tokens, found = read(batch, writer.words), []
        for doc, own in enumerate(read_tokens(batch)):
            if is_content(batch.tag[own]).any():
                outputs = _outputs(batch.key[own], batch.key[own], writer.generated)
                phrases, chances = zip(*generator.search(tokens[own], outputs, self.beam), strict=True)
                key = np.concatenate([[np.uint64(0)], writer.generated.keys, batch.key[own]])
                factor = np.full(len(key), BASE, np.uint64)
                factor[outputs] = batch.factor[own]
                words, length = np.concatenate(phrases), np.array(list(map(len, phrases)))
                keys = joined_keys(key[words], factor[words], offsets(length)[:-1], length)
                found.append((np.full(len(keys), doc), keys, np.array(chances)))
        nothing = np.zeros(0, np.int64), np.zeros(0, np.uint64), np.zeros(0)
        doc_of, key_of, chance_of = map(np.concatenate, zip(nothing, *found, strict=True))
        return doc_of, key_of, chance_of


class _Ranking(Ranking):
    def __init__(self, candidates: Candidates, score: Floats, doc: Ints, spellings: list[str]) -> None:
        super().__init__(candidates, score)
        self.doc, self._spellings = np.append(candidates.doc, doc), spellings
        self.unwritten[len(candidates) :] = True

    def respell(self, row: int, phrase: str) -> str:
        return self._spellings[row - len(self.candidates)]


def _outputs(keys: Keys, text: Keys, generated: KeyTable) -> Ints:
    """The generator's number for each word; −1 for one that it can neither generate nor copy from this text."""
    known, matches = generated.find(keys), keys[:, None] == text
    return np.where(
        known >= 0, 1 + known, np.where(matches.any(axis=1), 1 + len(generated) + matches.argmax(axis=1), -1)
    )


def _distinct(record: Record) -> tuple[str, ...]:
    return distinct_keywords(subject_keywords(record))


def _keywords(records: Sequence[Record]) -> Iterator[list[Keys]]:
    """The words of each record's keywords."""
    for some in in_batches(records):
        lists = [_distinct(record)[:_MOST_KEYWORDS] for record in some]
        batch = Batch([Record(title=keyword) for keyword in chain.from_iterable(lists)], split_compounds=True)
        words = [batch.key[start:end] for start, end in pairwise(batch.bounds.tolist())]
        yield from (words[start:end] for start, end in pairwise(accumulate(map(len, lists), initial=0)))


def _examples(batch: Batch, words: KeyTable, generated: KeyTable) -> Iterator[tuple[Ints, Ints, Ints]]:
    tokens = read(batch, words)
    for own, keywords in zip(read_tokens(batch), _keywords(batch.records), strict=True):
        if len(text := batch.key[own]):
            targets = (
                _outputs(keyword, text, generated).tolist() for keyword in keywords if 0 < len(keyword) <= LONGEST
            )
            if rows := [[*target, 0] + [-1] * (LONGEST - len(target)) for target in targets if -1 not in target]:
                yield tokens[own].copy(), _outputs(text, text, generated), np.array(rows)
