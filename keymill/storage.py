"""Writing a file so that nobody ever sees half of it."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from keymill.errors import InputError


@contextmanager
def replacing(path: Path, before_renaming: Callable[[], None] = lambda: None) -> Iterator[BinaryIO]:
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
                    _copy_permissions(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            before_renaming()
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def check_replaceable(path: Path) -> None:
    """A rename would overrule a file's write protection, and part it from its other names."""
    if not path.is_file():
        return
    status = path.stat()
    if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only, so nothing was written; make it writable, or name another --output")
    if status.st_nlink > 1:
        raise InputError(
            f"{path} has other hard links, which would keep the old content, so nothing was written; "
            "name another --output, and copy that over it"
        )


def _copy_permissions(source: Path, draft: Path) -> None:
    """The mode and extended attributes; the group and the owner too, as far as this user may give them."""
    status = source.stat()
    for owner in (-1, status.st_uid) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(draft, owner, status.st_gid)
    shutil.copystat(source, draft)
    os.utime(draft)
