"""A bootstrap interval and a paired permutation test. Both are seeded, and the records' order does not matter."""

from collections.abc import Callable

import numpy as np

from keymill.evaluation.tally import values
from keymill.text.arrays import Floats, Ints

RESAMPLES = 2000
_CELLS_AT_ONCE = 4_000_000


def interval(fractions: Floats) -> tuple[float, float]:
    """The 95% percentile interval of one method's score, from each record's numerator and denominator."""
    sums = _drawn(fractions, lambda dice, count, n: dice.multinomial(count.sum(), count / count.sum(), n))
    low, high = np.percentile(values(sums), [2.5, 97.5])
    return float(low), float(high)


def paired_p(fractions: Floats, rival: Floats) -> float:
    """Two-sided: how often the difference is as large when each record's two results are swapped at random.

    Unlike a bootstrap test, this holds for a handful of records too.
    """
    sums, other_sums = fractions.sum(axis=0, dtype=np.float64), rival.sum(axis=0, dtype=np.float64)
    moved = _drawn(
        rival.astype(np.float64) - fractions, lambda dice, count, n: dice.binomial(count, 0.5, (n, len(count)))
    )
    swapped = np.abs(values(sums + moved) - values(other_sums - moved))
    return (int((swapped >= abs(values(sums) - values(other_sums)) - 1e-9).sum()) + 1) / (RESAMPLES + 1)


def holm(p_values: list[float]) -> list[float]:
    """The values, corrected for the number of comparisons by Holm's method."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(p, 1.0) for p in corrected.tolist()]


def _drawn(rows: Floats, draw: Callable[[np.random.Generator, Ints, int], Ints]) -> Floats:
    """The sum of each draw. Few rows differ, so drawing how often each is taken costs less than drawing records."""
    distinct, count = np.unique(rows, axis=0, return_counts=True)
    dice, step = np.random.default_rng(0), max(_CELLS_AT_ONCE // len(count), 1)
    taken = (draw(dice, count, min(step, RESAMPLES - done)) for done in range(0, RESAMPLES, step))
    return np.concatenate([times @ distinct.astype(np.float64) for times in taken])
