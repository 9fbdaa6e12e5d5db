"""The files inside a zip archive. Nothing is written to disk."""

import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from keymill.errors import InputError
from keymill.formats import files, limits
from keymill.records import Problem

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError, OverflowError)
_MARKS_OF_A_DOCUMENT = ("[Content_Types].xml", "mimetype")
"""Office and OpenDocument files are zip archives too."""


class Member(NamedTuple):
    source: str
    data: bytes


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


class Archive:
    def __init__(self, data: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE as error:
            raise _damaged(error) from error
        named = ((PurePosixPath(info.filename.replace("\\", "/")), info) for info in self._zip.infolist())
        self._infos = {
            path: info
            for path, info in named
            if not info.filename.endswith(("/", "\\")) and path.name and not any(map(_is_hidden, path.parts))
        }
        self.paths = sorted(self._infos)
        self.size = sum(info.file_size for info in self._infos.values())
        self.is_document = any(PurePosixPath(mark) in self._infos for mark in _MARKS_OF_A_DOCUMENT)

    def read(self, path: PurePosixPath) -> bytes:
        info = self._infos[path]
        limits.check_size(info.file_size, "unpacks to")
        if info.flag_bits & 1:
            raise InputError("the archive has a password; unpack it first")
        # zipfile cannot hold the other methods to a size.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("the file is packed by another method than Deflate; unpack the archive first")
        try:
            with self._zip.open(info) as stream:
                return stream.read(info.file_size + 1)
        except _DAMAGE as error:
            raise _damaged(error) from error


def split(source: str, data: bytes, suffixes: tuple[str, ...]) -> Iterator[Member | Problem]:
    """An archive's files that have one of the suffixes. Any other file, or a lone benchmark, stays whole."""
    return _Splitter(suffixes).split(source, data, 1)


def pack(members: Iterable[tuple[PurePosixPath, bytes]]) -> bytes:
    """An archive whose bytes depend only on the names and contents."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, data in members:
            limits.check_size(packed.tell() + len(data))
            archive.writestr(zipfile.ZipInfo(files.printable_name(str(path))), data)
    return packed.getvalue()


class _Splitter:
    """Counts what one archive unpacks to, with the archives and gzip files in it."""

    def __init__(self, suffixes: tuple[str, ...]) -> None:
        self._suffixes = suffixes
        self._unpacked = 0

    def split(self, source: str, data: bytes, depth: int) -> Iterator[Member | Problem]:
        try:
            if is_zip(data):
                yield from self._members(source, data, depth)
            else:
                yield Member(source, data)
        except (InputError, MemoryError) as error:
            yield Problem(source=source, message=str(error) or limits.OUT_OF_MEMORY)

    def _members(self, source: str, data: bytes, depth: int) -> Iterator[Member | Problem]:
        archive = Archive(data)
        self._count(archive.size)
        benchmarks = {path.parent.parent for path in archive.paths if path.parent.name == files.DOCUMENTS}
        others = [path for path in archive.paths if benchmarks.isdisjoint(path.parents)]
        readable = [path for path in others if files.is_readable(path, self._suffixes)]
        if archive.is_document or (len(benchmarks) == 1 and not readable):
            yield Member(source, data)
            return
        if depth > limits.MAX_ARCHIVE_DEPTH:
            raise InputError(f"archives nest more than {limits.MAX_ARCHIVE_DEPTH} deep, the limit; unpack this one")
        if not readable and not benchmarks:
            raise InputError(f"the archive has no file that ends in {', '.join(self._suffixes)}; check its contents")
        for path in sorted({*readable, *benchmarks}):
            name = files.printable_name(f"{source}/{path}")
            try:
                if path in benchmarks:
                    content = pack((file, archive.read(file)) for file in archive.paths if file.parent.parent == path)
                else:
                    content = archive.read(path)
                inside = files.unpacked_size(content) if files.is_gzip(content) else 0
            except (InputError, MemoryError) as error:
                yield Problem(source=name, message=str(error) or limits.OUT_OF_MEMORY)
                continue
            self._count(inside)
            yield from self.split(name, content, depth + 1)

    def _count(self, size: int) -> None:
        self._unpacked += size
        if self._unpacked > limits.MAX_ARCHIVE:
            raise InputError(
                f"the archive unpacks to more than {limits.MAX_ARCHIVE >> 30} GiB, the limit; "
                "unpack it and name the folder"
            )


def _is_hidden(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name != "..")


def _damaged(error: Exception) -> InputError:
    return InputError(f"the zip archive is damaged ({error}); copy or pack it again")
