"""The vectors in PostgreSQL, as a job's method sees them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from msgspec import Struct

from keymill.db import vectors
from keymill.db.database import Database
from keymill.errors import KeymillError
from keymill.models import encoders
from keymill.workers.kinds import JobError


class Encoder(Struct, frozen=True):
    """An encoder as it was when a job was submitted."""

    source: str
    """A model's name, or a folder's absolute path."""
    identity: str

    @classmethod
    def pin(cls, name: str) -> Self:
        return cls(encoders.source(name), encoders.identity(name))

    def check(self) -> None:
        lacking = Path(self.source).is_absolute() and not Path(self.source).is_dir()
        if lacking or encoders.identity(self.source) != self.identity:
            raise JobError(
                f"a worker lacks the folder {self.source}, or its content is not what it was when the job was "
                "submitted; give workers the same folder at the same path or, if it was retrained, submit a new job"
            )

    def load(self) -> None:
        """No record is at fault if this fails, so the job does."""
        self.check()
        try:
            encoders.load(self.source)
        except MemoryError:
            raise
        except KeymillError as error:
            raise JobError(f"on a worker, {error}") from error
        except Exception as error:
            raise JobError(f"a worker cannot load the encoder {self.source}: {error}; its log says more") from error


class _Store:
    def __init__(self, database: Database, encoder: Encoder) -> None:
        self._database, self._encoder = database, encoder
        self.source, self.identity = encoder.source, encoder.identity

    def _read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        with self._database.transaction() as db:
            return vectors.read(db, keys)


class Reader(_Store):
    """An extraction's store. It has every vector or raises, so no encoder is ever loaded."""

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found = self._read(keys)
        if not all(key in found for key in keys):
            raise JobError(
                "the database lacks vectors that the embed job should have left; "
                "see that all workers have the same keymill and tagger, and submit a new job"
            )
        return found

    def put(self, vectors: Mapping[bytes, bytes]) -> None:
        raise TypeError("an extraction computes no vectors")


class Collector(_Store):
    """An embed job's store. It holds a batch's new vectors back for the batch's own transaction."""

    def begin_batch(self) -> None:
        self.new: dict[bytes, bytes] = {}
        self.reused: set[bytes] = set()

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found = self._read([key for key in keys if key not in self.new])
        self.reused.update(found)
        found |= {key: self.new[key] for key in keys if key in self.new}
        if not all(key in found for key in keys):
            self._encoder.load()
        return found

    def put(self, vectors: Mapping[bytes, bytes]) -> None:
        self._encoder.check()  # The folder may have been retrained meanwhile.
        self.new.update(vectors)
