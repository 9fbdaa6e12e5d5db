"""Texts' vectors, by a key of the encoder and the text. A row never changes."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, LargeBinary, any_, func, literal, select
from sqlalchemy.dialects.postgresql import ARRAY, insert

from keymill.db.bulk import storable
from keymill.db.tables import vectors

_ROWS_AT_ONCE = 5000


def read(db: Connection, keys: Sequence[bytes]) -> dict[bytes, bytes]:
    query = select(vectors.c.key, vectors.c.vector).where(vectors.c.key == any_(_array(keys)))
    return {row.key: row.vector for row in db.execute(query)}


def add(db: Connection, encoder: str, new: Mapping[bytes, bytes]) -> None:
    """In the order of the keys, so that two batches that share texts cannot deadlock."""
    keys = sorted(new)
    for start in range(0, len(keys), _ROWS_AT_ONCE):
        some = keys[start : start + _ROWS_AT_ONCE]
        rows = select(
            func.unnest(_array(some)), literal(storable(encoder)), func.unnest(_array([new[k] for k in some]))
        )
        db.execute(insert(vectors).from_select(["key", "encoder", "vector"], rows).on_conflict_do_nothing())


def _array(values: Sequence[bytes]) -> ColumnElement[Any]:
    return literal(values, ARRAY(LargeBinary))
