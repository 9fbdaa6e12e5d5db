"""Writing a file so that nobody ever sees half of it."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import fsync
from pathlib import Path
from typing import BinaryIO

from keymill.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write to a neighbour of `path`, and rename it at the end. Permissions and symbolic links are kept."""
    try:
        if path.exists() and not path.is_file():  # A pipe or a device, such as /dev/stdout.
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        draft = target.with_name(f".keymill-{secrets.token_hex(6)}.part")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
