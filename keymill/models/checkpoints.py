"""Where a training keeps its state, so that it can go on after it was killed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Protocol

from keymill import settings
from keymill.errors import InputError
from keymill.storage import replacing


class Checkpoints(Protocol):
    def get(self, key: str) -> bytes:
        """Empty if there is none."""

    def put(self, key: str, checkpoint: bytes) -> None: ...

    def drop(self, key: str) -> None: ...


class _Cache:
    """Where the cache cannot be written, training goes on without checkpoints."""

    def get(self, key: str) -> bytes:
        with suppress(OSError):
            return self._path(key).read_bytes()
        return b""

    def put(self, key: str, checkpoint: bytes) -> None:
        with suppress(OSError, InputError), replacing(self._path(key)) as stream:
            stream.write(checkpoint)

    def drop(self, key: str) -> None:
        with suppress(OSError):
            self._path(key).unlink()

    def _path(self, key: str) -> Path:
        """It ends like a cached fit, so that it ages out and is removed like one."""
        return settings.private_folder("cache") / f"checkpoint-{key}.fit"


store = ContextVar[Checkpoints]("checkpoints", default=_Cache())  # noqa: B039 - it has no state


@contextmanager
def kept_in(checkpoints: Checkpoints) -> Iterator[None]:
    before = store.set(checkpoints)
    try:
        yield
    finally:
        store.reset(before)
