"""Text to tokens.

Text is cut at spaces, and only a piece that this process has never seen is looked at in Python. Everything
else is array indexing, which is why a batch costs little more than `str.split`.
"""

import re
import threading
from array import array
from enum import IntEnum

import numpy as np
from msgspec import Struct

from keymill.text.arrays import Array, Flags, Ints, Keys, offsets, ranges
from keymill.text.stems import word_key
from keymill.text.tags import Tag, may_be_verb, tag_word

_LETTERS = r"[\w\u0300-\u036f\u00ad]++"
_TOKEN = re.compile(
    rf"""
    (?:https?://|www\.|10\.\d{{4,9}}/|[\w.+-]{{1,64}}+@(?=\w))\S*[\w/]  # a URL, a DOI or an e-mail address
    | (?:(?<!\w)\.(?=NET\b))?{_LETTERS}
      (?>(?: (?: [-‐‑–'’&]                              # "SARS-CoV-2", "R&D"
               | (?<=\d)[.,](?=\d)                      # "2.0", "1,3-butadiene"
               | \.(?=(?:js|NET|com|org)\b)             # "Node.js", but not "base.Our"
               | (?<=\b[A-Za-z])\.(?=[A-Za-z]\b)        # "U.S", "e.g"
               | (?<=[A-Z\d])/(?=[A-Z\d]) | (?<=\band)/ # "TCP/IP", "and/or"
             ) {_LETTERS} )*)
      (?:(?:\+\+?|\#)(?!\w))?                         # "C++", "C#"
    | \S
    """,
    re.VERBOSE,
)
_MOST_PIECES = 600_000
"""Distinct pieces that a process remembers, at about 250 bytes each."""


class Case(IntEnum):
    LOWER = 0
    CAPITALISED = 1
    """Only the word's first letter, or that of a part after a hyphen, is a capital."""
    MIXED = 2
    UPPER = 3


class Tokens(Struct, frozen=True):
    start: Ints
    end: Ints
    key: Keys
    factor: Keys
    """See `word_key`."""
    tag: Ints
    case: Ints
    verb_too: Flags


class _Memory(dict[str, int]):
    """Numbers the pieces of text that it is asked for, and keeps what is known about their tokens."""

    def __init__(self) -> None:
        self.first_token = array("i", [0])
        self.length = array("i")
        self.token_start, self.token_end, self.token_word = array("i"), array("i"), array("i")
        self.words: dict[str, int] = {}
        self.key, self.factor = array("Q"), array("Q")
        self.tag, self.case, self.verb_too = array("b"), array("b"), array("b")

    def __missing__(self, piece: str) -> int:
        if piece.isalpha():
            self._add_token(piece, 0)
        else:
            for match in _TOKEN.finditer(piece):
                self._add_token(match[0], match.start())
        self.first_token.append(len(self.token_word))
        self.length.append(len(piece))
        number = self[piece] = len(self)
        return number

    def _add_token(self, word: str, start: int) -> None:
        if (number := self.words.get(word)) is None:
            number = self.words[word] = len(self.words)
            key, factor = word_key(word)
            tag = tag_word(word)
            self.key.append(key)
            self.factor.append(factor)
            self.tag.append(tag)
            self.case.append(case_of(word))
            self.verb_too.append(tag >= Tag.ADJECTIVE and may_be_verb(word))
        self.token_start.append(start)
        self.token_end.append(start + len(word))
        self.token_word.append(number)

    def tokenize(self, text: str) -> Tokens:
        pieces = text.split(" ")
        piece = np.fromiter(map(self.__getitem__, pieces), np.int64, len(pieces))
        first = _at(self.first_token, piece)
        count = _at(self.first_token, piece + 1) - first
        token = ranges(first, count)
        piece_start = np.repeat(offsets(_at(self.length, piece) + 1)[:-1], count)
        word = _at(self.token_word, token).astype(np.int64)
        return Tokens(
            start=piece_start + _at(self.token_start, token),
            end=piece_start + _at(self.token_end, token),
            key=_at(self.key, word),
            factor=_at(self.factor, word),
            tag=_at(self.tag, word),
            case=_at(self.case, word),
            verb_too=_at(self.verb_too, word).view(bool),
        )


def _at(column: "array[int]", rows: Ints) -> Array:
    return np.frombuffer(column, column.typecode).take(rows)


def case_of(word: str) -> Case:
    if word == word.lower():
        return Case.LOWER
    if word.isupper() and len(word) > 1:
        return Case.UPPER
    return Case.CAPITALISED if all(part[1:] == part[1:].lower() for part in word.split("-")) else Case.MIXED


_memory = _Memory()
_lock = threading.Lock()


def tokenize(text: str) -> Tokens:
    global _memory
    with _lock:
        # An interrupt can leave the memory's columns uneven, so it is kept only after a clean finish.
        memory, _memory = _memory, _Memory()
        tokens = memory.tokenize(text)
        if len(memory) < _MOST_PIECES:
            _memory = memory
        return tokens
