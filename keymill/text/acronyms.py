"""Acronyms and what they stand for."""

import numpy as np

from keymill.text.arrays import shifted
from keymill.text.batch import Batch
from keymill.text.candidates import Mentions
from keymill.text.tags import Tag, is_content, is_word
from keymill.text.tokens import Case

_LONGEST = 10


def definitions(batch: Batch) -> tuple[Mentions, Mentions]:
    """The long and the short forms of the pairs that the texts define, as in "hidden Markov model (HMM)"."""
    in_brackets = shifted(batch.tag == Tag.OPEN, -1, False) & shifted(~is_word(batch.tag), 1, True)
    short = np.flatnonzero(in_brackets & (batch.case >= Case.MIXED) & (batch.end - batch.start <= _LONGEST))
    opens = np.maximum.accumulate(np.where(batch.joins, 0, np.arange(len(batch.doc))))
    short = short[batch.position[short] >= 2]
    found = []
    for token, earliest in zip(short.tolist(), opens[short - 2].tolist(), strict=True):
        acronym = batch.text[batch.start[token] : batch.end[token]]
        for first in range(token - 2, max(earliest, token - len(acronym) - 4) - 1, -1):
            if abbreviates(acronym, batch.text[batch.start[first] : batch.end[token - 2]]):
                found.append((first, token))
                break
    start, short = np.array(found, np.int64).reshape(-1, 2).T
    whole = is_content(batch.tag[start]) & is_content(batch.tag[short - 2])
    start, short = start[whole], short[whole]
    return Mentions.at(batch, start, short - 1 - start), Mentions.at(batch, short, np.ones_like(short))


def abbreviates(acronym: str, phrase: str) -> bool:
    """Whether the phrase starts with the acronym's first letter and has the others in order.

    This is the test of Schwartz and Hearst (Pacific Symposium on Biocomputing, 2003).
    """
    letters, phrase = acronym.removesuffix("s").lower(), phrase.lower()
    rest = iter(phrase)
    return len(phrase) > len(acronym) + 2 and phrase[0] == letters[:1] and all(letter in rest for letter in letters)
