"""A batch's candidates, from its texts and from related papers, and what is known about each."""

import numpy as np

from keymill.models.auto.builtin import Statistics
from keymill.models.auto.context import Context
from keymill.models.auto.corpus import mentioned_phrases
from keymill.models.auto.counts import Usage, is_common
from keymill.models.auto.votes import Votes
from keymill.models.library import Own
from keymill.text.acronyms import definitions
from keymill.text.arrays import (
    Flags,
    Ints,
    Keys,
    KeyTable,
    Lists,
    number,
    offsets,
    pick,
    ranges,
    shifted,
    sum_by,
    top,
    within,
)
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, Mentions, ngrams
from keymill.text.tags import Tag, is_content
from keymill.text.tokens import Glue

_LONGEST_KEYWORD = 6
_LONGEST_NOUN_PHRASE = 5
_SUGGESTIONS = 36
_TAG_USES = 4


class Evidence:
    """The candidates are the texts' phrases, then the keywords that only related papers suggest."""

    def __init__(self, batch: Batch, context: Context, builtin: Statistics) -> None:
        self.batch, self.context, self.builtin = batch, context, builtin.counts
        self.own = context.finder.own(batch.records)
        counted = builtin.counted([batch.records[doc] for doc in self.own.doc.tolist()])
        self._own_builtin = Own(self.own.doc[counted], self.own.paper[counted])
        grams = Mentions.chain(ngrams(batch, _LONGEST_KEYWORD))

        self.similar = context.texts.search(
            mentioned_phrases(batch, grams[grams.length <= 2]), context.counts, self.own
        )
        weight = self.similar.closeness
        self.votes = Votes(
            self.similar, weight / (sum_by(self.similar.doc, weight, 0)[self.similar.doc] + 0.2), context
        )
        self.by_authors = context.authors.search(batch.records, self.own)
        weight = self.by_authors.closeness * context.recency[self.by_authors.paper] / 16
        self.author_votes = Votes(self.by_authors, weight, context)

        self.long_forms, self.acronyms = definitions(batch)
        wanted = _noun_phrase_like(batch, grams)
        wanted[~wanted] = self._is_keyword(grams[~wanted])
        self.text = Candidates.of(batch, Mentions.union(grams[wanted], self.long_forms))
        suggested_doc, self.suggested = self._suggestions()
        self.doc: Ints = np.concatenate([self.text.doc, suggested_doc])
        self.key: Keys = np.concatenate([self.text.key, context.counts.phrases.keys[self.suggested]])
        self.in_text: Flags = np.arange(len(self.doc)) < len(self.text)
        self._collect_words(suggested_doc)

    def usage(self, doc: Ints, keys: Keys, mentioned: Flags) -> tuple[Usage, Usage]:
        """How the library uses some phrases, and how the built-in statistics say that science does."""
        library = self.context.without_own(self.context.counts, doc, keys, mentioned, self.own)
        builtin = self.context.without_own(self.builtin, doc, keys, mentioned, self._own_builtin)
        if len(self._own_builtin.doc):
            builtin[~is_common(builtin)] = 0
        return Usage.of(library), Usage.of(builtin)

    def _is_keyword(self, grams: Mentions) -> Flags:
        known = np.zeros(len(grams.key), bool)
        for counts in (self.context.counts, self.builtin):
            known |= pick(counts.table[:, 1], counts.phrases.find(grams.key)) > 0
        if len(self.own.doc):
            doc, key = self.batch.doc[grams.start[known]], grams.key[known]
            phrase, first = number(within(doc, key))
            library, builtin = self.usage(doc[first], key[first], np.ones(len(first), bool))
            known[known] = (library.chose + builtin.chose)[phrase] > 0
        return known

    def _suggestions(self) -> tuple[Ints, Ints]:
        """The most voted keywords that the text lacks: their records, and their rows in the library."""
        parts = []
        for votes, scale in ((self.votes, 1.0), (self.author_votes, 0.03)):
            chosen = np.flatnonzero(votes.tally.voters)
            parts.append((votes.doc[chosen], votes.row[chosen], scale * votes.tally.chose[chosen]))
        doc, row, vote = map(np.concatenate, zip(*parts, strict=True))
        # Sorted by record and row, so that ties fall the same way in any batch.
        pairs, phrase = np.unique((doc << 32) + row, return_inverse=True)
        doc, row, vote = pairs >> 32, pairs & 0xFFFFFFFF, sum_by(phrase, vote, len(pairs))
        key = self.context.counts.phrases.keys[row]
        terms, spellings = self.batch.terms, self.context.spellings
        wanted = (self.context.word_bounds[row + 1] > self.context.word_bounds[row]) & (terms.blocked.find(key) < 0)
        wanted &= KeyTable.of(within(self.text.doc, self.text.key)).find(within(doc, key)) < 0
        if len(terms.vocabulary):
            wanted &= terms.vocabulary.find(key) >= 0
            wanted[wanted] = [bool(terms.term_for(spellings[keyword])) for keyword in row[wanted]]
        absent = np.flatnonzero(wanted)
        best = absent[top(doc[absent], vote[absent], _SUGGESTIONS)]
        # A keyword that many papers have and no text mentions is a reader's own tag, such as "thesis-ch2".
        library, builtin = self.usage(doc[best], key[best], np.zeros(len(best), bool))
        best = best[(library.chose < _TAG_USES) | (library.mention + builtin.mention + builtin.chose > 0)]
        return doc[best], row[best]

    def _collect_words(self, suggested_doc: Ints) -> None:
        """Number each record's distinct words, and list those of each candidate."""
        batch, context = self.batch, self.context
        content = is_content(batch.tag)
        self.tokens = np.flatnonzero(content)
        sizes = context.word_bounds[self.suggested + 1] - context.word_bounds[self.suggested]
        doc = np.concatenate([batch.doc[self.tokens], np.repeat(suggested_doc, sizes)])
        key = np.concatenate(
            [batch.key[self.tokens], context.words[ranges(context.word_bounds[self.suggested], sizes)]]
        )
        word, first = number(within(doc, key))
        self.word_doc, self.word_key = doc[first], key[first]
        self.word_of_token = word[: len(self.tokens)]

        before = offsets(content.view(np.int8))
        start = before[self.text.first.start]
        text_sizes = before[self.text.first.last + 1] - start
        items = np.concatenate([word[ranges(start, text_sizes)], word[len(self.tokens) :]])
        self.words = Lists(offsets(np.concatenate([text_sizes, sizes])), items)


def _noun_phrase_like(batch: Batch, grams: Mentions) -> Flags:
    """Runs of nouns, adjectives and participles that end in a noun and cut no compound."""
    breaks = offsets(((batch.tag < Tag.PARTICIPLE) & ~batch.links).view(np.int8))
    free = batch.glue == Glue.NONE
    closes = ((batch.tag >= Tag.NOUN) | (batch.tag == Tag.GERUND)) & shifted(free, 1, True)
    last = grams.last
    unbroken = breaks[last + 1] == breaks[grams.start]
    wanted: Flags = unbroken & free[grams.start] & closes[last] & (grams.length <= _LONGEST_NOUN_PHRASE)
    return wanted
