"""When two phrases are the same, and whether a text contains one."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from keymill.evaluation.protocol import Gold, Match
from keymill.records import Record, subject_keywords

CLASSES = ("IN_DOC", "PART_IN_DOC", "NOT_IN_DOC")
"""The ContextualRank paper's: the text has the phrase, or else some of its words, or none."""


@cache
def _piece_normaliser(match: Match) -> Callable[[str], str]:
    stem: Callable[[str], str] = str
    if match == "stemmed":  # Published scores use NLTK's stemmer. Importing it takes a second.
        from nltk.stem.porter import PorterStemmer

        stem = lru_cache(maxsize=1 << 18)(PorterStemmer().stem)
    return lru_cache(maxsize=1 << 19)(lambda piece: " ".join(map(stem, re.findall(r"\w+", piece))))


def normalise(text: str, match: Match = "stemmed") -> str:
    """The words in lower case, without punctuation, and with single spaces between them."""
    return " ".join(filter(None, map(_piece_normaliser(match), text.lower().split())))


class Reference:
    """What a record's phrases are compared with."""

    def __init__(self, record: Record, match: Match) -> None:
        self.keywords = {normalise(keyword, match): keyword for keyword in subject_keywords(record)}
        """Each as it is spelled, by its normal form."""
        self.keywords.pop("", None)
        fields = (record.title, record.abstract, record.text) if self.keywords else ()
        self._text = f" {' | '.join(normalise(field, match) for field in fields)} "
        present = set(filter(self.contains, self.keywords))
        self.gold: dict[Gold, set[str]] = {
            "all": set(self.keywords),
            "present": present,
            "absent": self.keywords.keys() - present,
        }

    def contains(self, phrase: str) -> bool:
        return f" {phrase} " in self._text

    def classes(self) -> tuple[int, int, int]:
        """The number of keywords in each of `CLASSES`."""
        partly = sum(any(map(self.contains, keyword.split())) for keyword in self.gold["absent"])
        return len(self.gold["present"]), partly, len(self.gold["absent"]) - partly
