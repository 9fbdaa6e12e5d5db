"""C. Caragea et al., "Citation-Enhanced Keyphrase Extraction from Research Papers", EMNLP 2014."""

from contextlib import suppress

import msgspec
import numpy as np

from keymill.models.bayes import COUNTED_WORDS, BayesMethod, first_occurrence, tf_idf
from keymill.models.frequencies import Frequencies
from keymill.models.method import MaxWords
from keymill.records import Record
from keymill.text.arrays import Array, Floats, Ints, top, total_for, within
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, Mentions, ngrams, stretches
from keymill.text.tags import is_nominal, is_noun

_HIGH_TF_IDF = 10
"""So many of a text's candidates are over the threshold."""
_EARLY = 20
"""Words."""


class CeKE(BayesMethod, frozen=True):
    """Naive Bayes over a phrase's use in the text and in the sentences that cite it or that it cites in."""

    paper = "Caragea et al., CeKE, EMNLP 2014"

    max_words: MaxWords = 3

    def describe(self, batch: Batch, frequencies: Frequencies) -> tuple[Candidates, list[Array]]:
        mentions = stretches(batch, is_nominal(batch.tag), self.max_words)
        candidates = Candidates.of(batch, mentions[is_noun(batch.tag[mentions.last])])
        weight, position = tf_idf(batch, candidates, frequencies), batch.word_position[candidates.first.start]
        (cited, cited_words), (citing, citing_words) = (
            self._in_contexts(batch, candidates, field) for field in ("cited_contexts", "citing_contexts")
        )
        rarity = frequencies.idf(batch, candidates, COUNTED_WORDS)
        over = np.zeros(len(candidates), bool)
        over[top(candidates.doc, weight, _HIGH_TF_IDF)] = True
        return candidates, [
            weight,
            first_occurrence(batch, candidates),
            _tag_pattern(batch, candidates),
            _presence(cited, cited_words),
            _presence(citing, citing_words),
            np.where(
                cited_words + citing_words, (cited + citing) / np.maximum(cited_words + citing_words, 1) * rarity, -1
            ),
            position.astype(np.float64),
            over,
            position < _EARLY,
        ]

    def _in_contexts(self, batch: Batch, candidates: Candidates, field: str) -> tuple[Floats, Ints]:
        """Each candidate's mentions in its record's contexts of one kind, and the number of their tokens."""
        contexts = Batch([Record(abstract=_joined(record.fields.get(field, ""))) for record in batch.records])
        found = Mentions.chain(ngrams(contexts, self.max_words))
        count = total_for(within(candidates.doc, candidates.key), within(contexts.doc[found.start], found.key))
        return count, np.diff(contexts.bounds)[candidates.doc]


def _joined(contexts: str) -> str:
    """A JSON list of sentences, or plain text."""
    with suppress(msgspec.DecodeError):
        return " . ".join(msgspec.json.decode(contexts, type=list[str]))
    return contexts


def _presence(count: Floats, words: Ints) -> Ints:
    """A record without contexts says nothing against a phrase, so that is a class of its own."""
    return np.where(words > 0, 1 + (count > 0), 0)


def _tag_pattern(batch: Batch, candidates: Candidates) -> Ints:
    """A phrase's length and number of nouns, as one class."""
    length = np.minimum(candidates.first.length, 4)
    pattern: Ints = 5 * length + np.minimum(candidates.sum_over_words(is_noun(batch.tag)), 4).astype(np.int64)
    return pattern
