"""How a phrase is shown: as running text spells it, without the capitals of a title or a sentence's start."""

import re
from functools import lru_cache

import numpy as np

from keymill.records import Span
from keymill.text.arrays import Flags, Ints, KeyTable, Lists, owners, pick, ranges, shifted, sum_by, top, within
from keymill.text.batch import FIELDS, Batch
from keymill.text.candidates import Candidates, Mentions
from keymill.text.tags import is_content, is_noun, lexicon
from keymill.text.tokens import Case

_ORDINARY_ENDING = re.compile(
    r"(ing|ed|[ts]ion|ity|ities|ment|ness|ism|ics?|ical|[ae]nce|ive|ous|able|ible|al|ogy|[ai]tors?|ers)s?$"
    r"|^(multi|meta|micro|macro|hyper|inter|intra|semi|sub|non|pre|bio|eco|geo|cyber|crowd|data|web|un)"
)


_NAME = re.compile(
    "amazon|android|arabic|arctic|brazil|byzantine|chicago|chile|china|english|french|german|hamming|japan|java|"
    "neolithic|pacific|python|texas|toronto|turkey|twitter|wales"
)
"""In papers these are names, though the lexicon knows them in lower case too."""
_ACTIVITY = re.compile(r"\b[A-Z][a-z]{3,}(ing|ogy|ysis)$")
"""A phrase that ends so is a term and no name, even if the text gives it capitals: "Vehicle Routing"."""


def describe(batch: Batch, candidates: Candidates, chosen: Ints) -> tuple[list[str], list[tuple[Span, ...]]]:
    """The spelling and the spans of the chosen candidates; for -1, none."""
    by_candidate = Lists.of(candidates.of_mention, np.arange(len(candidates.of_mention)), len(candidates))
    owner, rows = by_candidate.expand(chosen)
    mentions = candidates.mentions[rows]
    spelled = iter(_spell(batch, mentions, owner))
    phrases = [next(spelled) if row >= 0 else "" for row in chosen.tolist()]
    return phrases, _spans(batch, mentions, np.bincount(owner, minlength=len(chosen)))


def _spans(batch: Batch, mentions: Mentions, counts: Ints) -> list[tuple[Span, ...]]:
    part = batch.part[mentions.start]
    origin = batch.part_start[part]
    spans = tuple(
        zip(
            np.array(FIELDS, object)[part % len(FIELDS)].tolist(),
            (batch.start[mentions.start] - origin).tolist(),
            (batch.end[mentions.last] - origin).tolist(),
            strict=True,
        )
    )
    ends = np.cumsum(counts).tolist()
    return [spans[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _spell(batch: Batch, mentions: Mentions, owner: Ints) -> list[str]:
    doubtful = doubtful_case(batch)
    token, mention = ranges(mentions.start, mentions.length), owners(mentions.length)
    flaws = sum_by(mention, 8 * doubtful[token] + (batch.case[token] == Case.CAPITALISED), len(owner))
    flaws += 32 * ~is_noun(batch.tag[mentions.last])
    best = mentions[top(owner, -flaws, 1)]
    starts = batch.start[best.start].tolist()
    phrases = [batch.text[start:end] for start, end in zip(starts, batch.end[best.last].tolist(), strict=True)]

    token, phrase = ranges(best.start, best.length), owners(best.length)
    # "Great Barrier Reef" keeps its first capital, also at the start of a sentence.
    sure = ~doubtful[token] & is_content(batch.tag[token])
    capitals, others = (
        sum_by(phrase, sure & (batch.case[token] == case), len(phrases)) for case in (Case.CAPITALISED, Case.LOWER)
    )
    recased = doubtful[token] & ((capitals == 0) | (others > 0))[phrase]
    for row in np.flatnonzero(capitals).tolist():
        if _ACTIVITY.search(phrases[row]) and not batch.languages[batch.doc[best.start[row]]]:
            phrases[row] = without_title_case(phrases[row])
    token, phrase = token[recased], phrase[recased]
    model = _running_mentions(batch, token, doubtful)
    columns = phrase, batch.start[token], batch.end[token], pick(batch.start, model), pick(batch.end, model)
    for row, start, end, model_start, model_end in zip(*(column.tolist() for column in columns), strict=True):
        word = _recased(batch.text[start:end], batch.text[model_start:model_end])
        phrases[row] = phrases[row][: start - starts[row]] + word + phrases[row][end - starts[row] :]
    return [" ".join(phrase.split()) for phrase in phrases]


def doubtful_case(batch: Batch) -> Flags:
    """Tokens whose letter case may be due to their place."""
    capital = batch.case != Case.LOWER
    title_word = batch.in_title & is_content(batch.tag)
    capitals = np.bincount(batch.doc[title_word & capital], minlength=len(batch))
    title_case = 3 * capitals > 2 * np.bincount(batch.doc[title_word], minlength=len(batch))
    shouted = np.array([record.title.isupper() for record in batch.records], bool)
    after_colon = batch.in_title & ~batch.joins
    placed = batch.opens_sentence | after_colon | (title_word & title_case[batch.doc])
    placed |= shifted(placed, -1, False) & (batch.glue > 0)
    doubtful: Flags = (capital & placed & (batch.case != Case.UPPER)) | (title_word & shouted[batch.doc])
    german = np.array([language == "german" for language in batch.languages], bool)
    doubtful &= ~(german[batch.doc] & is_noun(batch.tag) & capital)
    return doubtful


def _running_mentions(batch: Batch, tokens: Ints, doubtful: Flags) -> Ints:
    """For each token, one with the same stem in its record's running text, in lower case if any is; or -1."""
    keys = within(batch.doc, batch.key)
    wanted = KeyTable.of(keys[tokens])
    row = wanted.find(keys)
    running = np.flatnonzero((row >= 0) & ~doubtful)
    running = running[top(row[running], -batch.case[running].astype(np.float32), 1)]
    model = np.full(len(wanted), -1)
    model[row[running]] = running
    return model[row[tokens]]


@lru_cache(maxsize=1 << 16)
def _recased(word: str, model: str) -> str:
    """The word in the model's letter case or, without a model, in its usual one. The length stays."""
    if not model:
        recased = "-".join(map(_usual_case, word.split("-")))
    elif model.lower() == word.lower():
        recased = model
    else:
        recased = word.lower() if model.islower() else word
    return recased if len(recased) == len(word) else word


def without_title_case(keyword: str) -> str:
    """A keyword from a list, as running text would spell it. One that starts in lower case is taken to be so."""
    if keyword.isupper() and (" " in keyword or (len(keyword) > 4 and keyword.lower() in lexicon())):
        keyword = keyword.lower()
    return " ".join(_recased(word, "") for word in keyword.split(" ")) if keyword[:1].isupper() else keyword


def _usual_case(word: str) -> str:
    lower, known = word.lower(), lexicon()
    if word[1:] != lower[1:] or len(word) == 1:
        return word
    if _NAME.fullmatch(lower):
        return word.capitalize()
    if lower in known or lower.removesuffix("s") in known:
        return lower
    if word.capitalize() in known:
        return word.capitalize()
    return lower if _ORDINARY_ENDING.search(lower) else word
