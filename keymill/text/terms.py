"""Phrases that come from a list, not from a text: keywords, blocked phrases, a controlled vocabulary."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from keymill.records import plain_words
from keymill.text.arrays import Ints, Keys, KeyTable, offsets
from keymill.text.stems import stem
from keymill.text.tokens import tokenize

_PLURAL = re.compile(r"(?<=\w\w)(ies|ie|y|es|e|is|s)$")


def phrase_keys(phrases: Sequence[str]) -> Keys:
    """The keys that these phrases would have in a text. One without a word has the key 0."""
    tokens = tokenize(" ".join(phrases))
    lengths = np.fromiter(map(len, phrases), np.int64, len(phrases))
    bounds = np.searchsorted(tokens.start, offsets(lengths + 1))
    return joined_keys(tokens.key, tokens.factor, bounds[:-1], np.diff(bounds))


def joined_keys(key: Keys, factor: Keys, start: Ints, length: Ints) -> Keys:
    """The keys of stretches of tokens."""
    result = np.zeros(len(start), np.uint64)
    growing, done = np.flatnonzero(length), 0
    while len(growing):
        token = start[growing] + done
        result[growing] = result[growing] * factor[token] + key[token]
        done += 1
        growing = growing[length[growing] > done]
    return result


class Terms:
    """The user's limits on what may be a keyphrase."""

    def __init__(self, block: Sequence[str] = (), vocabulary: Sequence[str] = ()) -> None:
        self.blocked = KeyTable.of(phrase_keys(block))
        self.vocabulary = KeyTable.of(phrase_keys(vocabulary))
        self._spellings = {singular_words(term): term for term in reversed(vocabulary)}

    def term_for(self, phrase: str) -> str | None:
        """The vocabulary's spelling. Equal stems are not enough here: "universal" is not "Universities"."""
        return self._spellings.get(singular_words(phrase))


@lru_cache(maxsize=1 << 16)
def singular_words(phrase: str) -> tuple[str, ...]:
    """What a phrase shares with its plural: each word without its ending, but never shorter than its stem."""
    words = plain_words(re.sub(r"['’]s\b", "", phrase))
    return tuple(max(stem(word), _PLURAL.sub("", word).rstrip("s"), key=len) for word in words)
