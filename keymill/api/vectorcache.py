"""Vectors, kept on disk so that a text is embedded once."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress

from keymill import settings

_MOST_VECTORS = 2_000_000
"""About 2 GB with the default encoder. Beyond that the oldest go."""
_KEYS_AT_ONCE = 900


class VectorCache:
    """The cache only saves time: where it is damaged or cannot be written, texts are embedded again."""

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        with suppress(OSError, sqlite3.Error), _opened() as db:
            for start in range(0, len(keys), _KEYS_AT_ONCE):
                some = keys[start : start + _KEYS_AT_ONCE]
                places = ",".join("?" * len(some))
                found.update(db.execute(f"SELECT key, vector FROM vectors WHERE key IN ({places})", some))
        return found

    def put(self, vectors: Mapping[bytes, bytes]) -> None:
        with suppress(OSError, sqlite3.Error), _opened() as db:
            db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())
            db.execute("DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [_MOST_VECTORS])


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    """One transaction, on a connection that no other thread or process shares."""
    path = settings.private_folder("cache") / "vectors.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=30)) as db, db:
            db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
            yield db
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            path.unlink()
        raise
