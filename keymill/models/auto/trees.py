"""Gradient-boosted trees that give each candidate its chance of being a keyword.

The first column of the features is not shown to the trees. It holds the log-odds that they start from.
"""

import zlib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from keymill.text.arrays import Array, Flags, Floats

if TYPE_CHECKING:  # It takes a second to import, which a program that only submits jobs should not pay.
    import xgboost

Columns = dict[str, Array]
"""Features by name."""

_ALWAYS = {"objective": "binary:logistic", "max_bin": 64, "seed": 0, "verbosity": 0}


def matrix(columns: Columns) -> Floats:
    return np.array(list(columns.values()), np.float32).T


def predict(trees: bytes, features: Floats) -> Floats:
    if not len(features):
        return np.zeros(0, np.float32)
    chances: Floats = _booster(trees).inplace_predict(features[:, 1:], base_margin=features[:, 0].copy())
    return chances


def grow(
    examples: Iterable[tuple[Floats, Flags]], rounds: int, settings: Mapping[str, Any], start: bytes = b""
) -> bytes:
    """Train trees on pairs of features and answers. With `start`, they are added to those trees."""
    import xgboost

    features, answers = map(np.concatenate, zip(*examples, strict=True))
    data = xgboost.QuantileDMatrix(
        features[:, 1:], answers, base_margin=features[:, 0].copy(), max_bin=64, nthread=settings.get("nthread")
    )
    booster = xgboost.train(_ALWAYS | dict(settings), data, rounds, xgb_model=_booster(start).copy() if start else None)
    return zlib.compress(booster.save_raw(), 9)


@lru_cache(maxsize=8)
def _booster(trees: bytes) -> "xgboost.Booster":
    """One thread, because keymill spreads work over processes."""
    import xgboost

    return xgboost.Booster({"nthread": 1}, model_file=bytearray(zlib.decompress(trees)))
