"""The layout of the keyphrase benchmarks: `docsutf8/ID.txt`, with its keywords in `keys/ID.key`."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from keymill.errors import InputError
from keymill.formats import files, plain
from keymill.formats.archive import Archive, pack
from keymill.formats.markup import clean
from keymill.formats.values import distinct_keywords
from keymill.records import Problem, Record


def load(folder: Path) -> bytes:
    """A benchmark's folder as one archive, which can be hashed and uploaded like any file."""
    inside = (path for name in (files.DOCUMENTS, files.KEYS) for path in sorted((folder / name).glob("[!.]*")))
    try:
        return pack((PurePosixPath(path.parent.name, path.name), files.load(path)) for path in inside if path.is_file())
    except InputError as error:
        raise InputError(f"{folder}: {error}") from error


def read(source: str, archive: Archive, topic: str, encoding: str | None) -> Iterator[Record | Problem]:
    """A record's line is its document's place in the order of names."""
    documents = [path for path in archive.paths if path.parent.name == files.DOCUMENTS]
    keys = {path.stem: path for path in archive.paths if path.parent.name == files.KEYS}
    if not documents:
        raise InputError(f"{files.DOCUMENTS} has no document; put one text file for each in it")
    for number, path in enumerate(documents, 1):
        key = keys.pop(path.stem, None)
        try:
            record = plain.record(str(path), files.decode(archive.read(path), encoding), topic)
            path = key or path
            keywords = _keywords(archive.read(key), encoding) if key else ()
        except InputError as error:
            yield Problem(source=files.printable_name(f"{source}/{path}"), message=str(error))
        else:
            yield replace(record, id=files.printable_name(record.id), keywords=keywords, source=source, line=number)
    for path in keys.values():
        message = f"the keywords have no document in {files.DOCUMENTS}; add it, or remove this file"
        yield Problem(source=files.printable_name(f"{source}/{path}"), message=message)


def _keywords(data: bytes, encoding: str | None) -> tuple[str, ...]:
    """One on each line, or all on one line between semicolons."""
    lines = files.decode(data, encoding).strip().splitlines() if data.strip() else []
    return distinct_keywords(map(clean, lines[0].split(";") if len(lines) == 1 else lines))
