"""Parts of speech from a spaCy pipeline, for those who want them in place of the built-in ones."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from keymill.errors import UsageError
from keymill.text.arrays import Ints
from keymill.text.tags import Tag, is_content

_UNIVERSAL = {
    "NOUN": Tag.NOUN,
    "PROPN": Tag.NOUN,
    "X": Tag.NOUN,
    "ADJ": Tag.ADJECTIVE,
    "VERB": Tag.VERB,
    "ADV": Tag.ADVERB,
    "NUM": Tag.NUMBER,
    **dict.fromkeys(("ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"), Tag.FILLER),
}
_PENN = {"NNS": Tag.PLURAL, "VBG": Tag.GERUND, "VBN": Tag.PARTICIPLE, "VBZ": Tag.VERB_S}
_PIECE = 50_000
"""Characters given to spaCy at a time, which bounds its memory."""


@lru_cache(maxsize=2)
def pipeline(name: str) -> Any:
    try:
        import spacy
    except ImportError:
        raise UsageError(f'tagger={name} needs spaCy; run `pip install ".[spacy]"` in keymill\'s folder') from None
    try:
        return spacy.load(name, exclude=["parser", "ner", "lemmatizer"])
    except (OSError, AttributeError, ValueError):
        raise UsageError(f'spaCy has no pipeline "{name}"; run `python -m spacy download {name}`') from None


def retagged(name: str, parts: Sequence[str], part_start: Ints, token_end: Ints, tags: Ints) -> Ints:
    """Each content word gets spaCy's tag for its last part: spaCy splits "graph-based" where keymill does not."""
    pieces = [
        (part[at : at + _PIECE], start + at)
        for part, start in zip(parts, part_start.tolist(), strict=False)
        for at in range(0, len(part), _PIECE)
    ]
    found = [(-1, -1)] + [
        (start + token.idx, _PENN.get(token.tag_, _UNIVERSAL.get(token.pos_, -1)))
        for doc, start in pipeline(name).pipe(pieces, as_tuples=True, batch_size=64)
        for token in doc
    ]
    starts, theirs = np.array(found).T
    theirs = theirs[np.searchsorted(starts, token_end) - 1]
    return np.where(is_content(tags) & (theirs >= 0), theirs, tags).astype(np.int8)
