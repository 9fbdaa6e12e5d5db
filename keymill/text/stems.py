"""Keys: 64-bit hashes that are equal for words and phrases that are equal after stemming.

A phrase's key is a polynomial over its stems, so "decision-making" and "decision making" share one.
"""

import Stemmer
from xxhash import xxh3_64_intdigest

from keymill.records import plain_words

BASE = 0x9E3779B97F4A7C15
_MASK = (1 << 64) - 1
_porter = Stemmer.Stemmer("porter", 0).stemWord


def stem(word: str) -> str:
    """Porter's stem, with the later amendments that NLTK's version, and so published scores, include."""
    if len(word) <= 2:
        return word
    if len(word) == 4 and word.endswith("ies"):
        return word[:-1]
    result: str = _porter(word.removesuffix("ly") if word.endswith(("ally", "fully")) else word)
    if result.endswith("y"):
        return result[:-1] + "i"
    if result.endswith("logi"):
        return result[:-1]
    return str(_porter(result[:-1] + "e")) if result.endswith("bli") else result


def word_key(word: str) -> tuple[int, int]:
    """A word's key, and the factor by which a phrase's key grows when the word is appended."""
    if word.isalpha() and word.isascii():
        return xxh3_64_intdigest(stem(word.lower()).encode()), BASE
    key, factor = 0, 1
    for part in plain_words(word.removesuffix("'s").removesuffix("’s")):
        key = (key * BASE + xxh3_64_intdigest(stem(part).encode())) & _MASK
        factor = factor * BASE & _MASK
    return key, factor
