"""The ContextualRank paper's measures, which give credit for shared n-grams. Equation numbers are that paper's."""

from collections import Counter
from collections.abc import Sequence

Words = tuple[str, ...]


def quality(phrase: Words, gold: Sequence[Words]) -> float:
    """Eq. 12: the best mean of the modified n-gram precisions from n = 2. One word alone never has any."""
    return max(
        (sum(_precision(phrase, words, n) for n in range(2, len(words) + 1)) / len(words) for words in gold), default=0
    )


def _precision(phrase: Words, reference: Words, n: int) -> float:
    """Eq. 11."""
    mine, theirs = (Counter(words[at : at + n] for at in range(len(words) - n + 1)) for words in (phrase, reference))
    return (mine & theirs).total() / max(mine.total(), 1)


def overlap_precision(phrases: Sequence[Words], gold: Sequence[Words]) -> float:
    """Eq. 13: the share of the phrases whose quality is above 0."""
    return sum(quality(phrase, gold) > 0 for phrase in phrases) / max(len(phrases), 1)


def overlap_mrr(phrases: Sequence[Words], gold: Sequence[Words]) -> float:
    """Eq. 14 as written. The phrases are first sorted by quality, so only the number of hits counts."""
    hits = sum(quality(phrase, gold) > 0 for phrase in phrases)
    return sum(1 / rank for rank in range(1, hits + 1)) / max(len(phrases), 1)
