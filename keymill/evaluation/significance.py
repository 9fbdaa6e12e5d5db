"""How sure a score is: the bootstrap over records. It is seeded, and the records' order does not matter."""

import numpy as np

from keymill.text.arrays import Floats

RESAMPLES = 2000
_CELLS_AT_ONCE = 4_000_000


def interval(fractions: Floats) -> tuple[float, float]:
    """The 95% percentile interval of one method's score, from each record's numerator and denominator."""
    low, high = np.percentile(_resampled(fractions), [2.5, 97.5])
    return float(low), float(high)


def paired_p(fractions: Floats, rival: Floats) -> float:
    """Two-sided: how often a difference as large arises by chance, when both methods get the same resamples."""
    observed = _pooled(fractions.sum(axis=0, dtype=np.float64)) - _pooled(rival.sum(axis=0, dtype=np.float64))
    one, other = _resampled(np.column_stack([fractions, rival])).T
    return float((np.count_nonzero(np.abs(one - other - observed) >= abs(observed) - 1e-9) + 1) / (RESAMPLES + 1))


def holm(p_values: list[float]) -> list[float]:
    """The values, corrected for the number of comparisons by Holm's method."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(p, 1.0) for p in corrected.tolist()]


def _resampled(rows: Floats) -> Floats:
    """Each resample's scores. Few rows differ, so drawing how often each is taken costs less than drawing records."""
    distinct, count = np.unique(rows, axis=0, return_counts=True)
    dice, step = np.random.default_rng(0), max(_CELLS_AT_ONCE // len(count), 1)
    sums = [
        dice.multinomial(len(rows), count / len(rows), min(step, RESAMPLES - done)) @ distinct.astype(np.float64)
        for done in range(0, RESAMPLES, step)
    ]
    return _pooled(np.concatenate(sums).reshape(RESAMPLES, -1, 2))


def _pooled(sums: Floats) -> Floats:
    ratios: Floats = sums[..., 0] / np.maximum(sums[..., 1], 1)
    return ratios
