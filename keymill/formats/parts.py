"""A large text file as parts that can be read apart, and that together give what the whole file gives."""

import codecs
import gzip
import io
import os
import re
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from itertools import chain
from pathlib import Path

import msgspec
from msgspec import Struct

from keymill import formats
from keymill.errors import InputError
from keymill.formats import bibtex, files, jsonl, limits
from keymill.formats.bibscan import Broken, Entry, scan_blocks
from keymill.formats.columns import Columns
from keymill.formats.markup import collapse, without_controls
from keymill.records import Problem, Record

PART = 3 << 20
"""Characters in a part, roughly."""

_ENTRY_STARTS = {
    "jsondoc": re.compile(r"\n(?=\{)"),
    "ris": re.compile(r"\n(?=TY  - )"),
    "wos": re.compile(r"\n(?=PT [A-Z])"),
    "pubmed": re.compile(r"\nSO  - .*\n(?: .*\n)*\r?\n(?=PMID- )"),
}
"""Each ends where its reader starts afresh."""
_BINARY = (b"PK\x03\x04", b"%PDF")


class _Lines(Struct, tag=True):
    format: str
    first_line: int
    text: str


class _Entries(Struct, tag=True):
    """BibTeX is scanned as it is divided, since macros and open braces reach from one entry to the next."""

    entries: list[Entry | Broken]
    parents: dict[str, Entry] = {}


class _Undividable(Exception):
    """The file is to be read whole, which also says what is wrong with it."""


_decode = msgspec.msgpack.Decoder(_Lines | _Entries).decode


def is_too_large_to_hold(path: Path) -> bool:
    return path != files.STANDARD_INPUT and os.path.isfile(path) and path.stat().st_size > limits.MAX_FILE  # noqa: PTH113


def divide(source: str, content: bytes | Path, encoding: str | None, columns: Columns) -> Iterator[bytes] | None:
    """The parts, which wait in a temporary file, or nothing for bytes that are to be read whole."""
    try:
        with _unpacked(content) as stream:
            size = _size(stream)
            stream.seek(0)
            for candidate in _encodings(stream.read(4), encoding) if size > PART else ():
                stream.seek(0)
                with suppress(UnicodeError):
                    return _spooled(_parts(source, _blocks(stream, candidate), columns))
    except (_Undividable, gzip.BadGzipFile, EOFError, zlib.error):
        pass
    except OSError as error:
        raise InputError(
            f"the file cannot be divided: {error.strerror}; check its permissions, and the space in TMPDIR"
        ) from error
    if isinstance(content, Path):
        raise InputError(
            f"the file has more than {limits.MAX_FILE >> 20} MiB, the limit for all but BibTeX, JSON Lines, RIS, "
            "PubMed and Web of Science text in a known --encoding; split it into smaller files"
        )
    return None


def read(source: str, data: bytes, topic: str, columns: Columns) -> Iterator[Record | Problem]:
    """The entries of one part."""
    return map(formats.within_limit, _read(source, _decode(data), collapse(topic), columns))


def format_of(data: bytes) -> str:
    part = _decode(data)
    return "bibtex" if isinstance(part, _Entries) else part.format


def lines(data: bytes) -> tuple[int, int]:
    """The first and the last line on which an entry of a part may begin."""
    part = _decode(data)
    if isinstance(part, _Entries):
        return part.entries[0].line, part.entries[-1].line
    return part.first_line, part.first_line + part.text.rstrip().count("\n")


def _read(source: str, part: _Lines | _Entries, topic: str, columns: Columns) -> Iterable[Record | Problem]:
    if isinstance(part, _Entries):
        return bibtex.records(source, part.entries, part.parents, topic)
    if part.format == "jsondoc":
        return jsonl.read(source, part.text, topic, columns, part.first_line)
    found: Iterable[Record | Problem] = import_module(f"keymill.formats.{part.format}").read(
        source, part.text, topic, part.first_line
    )
    return found


@contextmanager
def _unpacked(content: bytes | Path) -> Iterator[io.BufferedIOBase]:
    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as stream:
        is_packed = files.is_gzip(stream.read(2))
        stream.seek(0)
        yield gzip.GzipFile(fileobj=stream) if is_packed else stream


def _size(stream: io.BufferedIOBase) -> int:
    is_packed = isinstance(stream, gzip.GzipFile)
    size = stream.seek(limits.MAX_DIVIDED + 1) if is_packed else stream.seek(0, io.SEEK_END)
    limits.check_size(size, "unpacks to" if is_packed else "has", divided=True)
    return size


def _encodings(opening: bytes, given: str | None) -> list[str]:
    """Those that `files.decode` would try, in its order."""
    if opening.startswith(_BINARY):
        return []
    if given:
        return [given]
    if opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ["utf-16"]
    return ["utf-8"] if opening.startswith(codecs.BOM_UTF8) else ["utf-8", "cp1252"]


def _blocks(stream: io.BufferedIOBase, encoding: str) -> Iterator[str]:
    """Text that ends at line ends."""
    decoder, rest = codecs.getincrementaldecoder(encoding)(), ""
    while data := stream.read(PART):
        block, line_end, rest = (rest + decoder.decode(data)).rpartition("\n")
        if len(rest) > limits.MAX_UNDIVIDED:
            raise _Undividable
        yield block + line_end
    yield rest + decoder.decode(b"", final=True)


def _parts(source: str, blocks: Iterator[str], columns: Columns) -> Iterator[_Lines | _Entries]:
    opening = ""
    while len(opening) <= formats.OPENING and (block := next(blocks, None)) is not None:
        opening += block
    opening = opening.removeprefix("\ufeff")
    if "\n" not in opening or "\0" in opening[:8192]:
        raise _Undividable
    format = formats.format_of(source, opening)
    blocks = chain([opening], blocks)
    if format == "bibtex":
        return _scanned(blocks)
    if format not in _ENTRY_STARTS:
        raise _Undividable
    pieces = _cut(format, blocks)
    first = next(pieces)
    if format == "jsondoc":
        _check_json_lines(source, first.text, columns)
    return chain([first], pieces)


def _check_json_lines(source: str, text: str, columns: Columns) -> None:
    """The first line must be an object, and the first part must have the keys that `--columns` names."""
    line = text.lstrip().partition("\n")[0]
    try:
        is_object = line.startswith('{"') and isinstance(jsonl.decode(line), dict)
    except (ValueError, RecursionError):
        is_object = False
    if not is_object or (columns and not all(item.line for item in jsonl.read(source, text, "", columns))):
        raise _Undividable


def _cut(format: str, blocks: Iterable[str]) -> Iterator[_Lines]:
    pattern, text, line = _ENTRY_STARTS[format], "", 1
    for block in blocks:
        text += block
        # A cut comes after another entry's start, so that no part is without entries.
        while (one := pattern.search(text)) and (cut := pattern.search(text, max(one.end(), PART))):
            yield _Lines(format, line, text[: cut.end()])
            line += text.count("\n", 0, cut.end())
            text = text[cut.end() :]
        if len(text) > limits.MAX_UNDIVIDED:
            raise _Undividable
    yield _Lines(format, line, text)


def _scanned(blocks: Iterable[str]) -> Iterator[_Entries]:
    entries: list[Entry | Broken] = []
    size = 0
    for entry in scan_blocks(map(without_controls, blocks)):
        entries.append(entry)
        size += 200 + (entry.end - entry.start if isinstance(entry, Entry) else 0)
        if size >= PART:
            yield _Entries(entries)
            entries, size = [], 0
    if entries:
        yield _Entries(entries)


def _spooled(parts: Iterable[_Lines | _Entries]) -> Iterator[bytes]:
    """Go through the whole file now, so that a fault in it shows before any part is given."""
    with ExitStack() as stack:
        spool = stack.enter_context(tempfile.TemporaryFile())
        sizes, wanted = [], []
        for part in parts:
            sizes.append(spool.write(msgspec.msgpack.encode(part)))
            wanted.append({key for entry in _entries_of(part) for key in bibtex.parent_keys(entry)})
        if len(sizes) < 2:
            raise _Undividable
        closing = stack.pop_all()

    def stored() -> Iterator[bytes]:
        spool.seek(0)
        return map(spool.read, sizes)

    def completed() -> Iterator[bytes]:
        with closing:
            parents: dict[str, Entry] = {}
            keys = set().union(*wanted)
            for data in stored() if keys else ():
                for entry in _entries_of(_decode(data)):
                    if isinstance(entry, Entry) and entry.key.lower() in keys:
                        parents.setdefault(entry.key.lower(), entry)
            for data, its in zip(stored(), wanted, strict=True):
                yield (
                    msgspec.msgpack.encode(_Entries(_entries_of(_decode(data)), _ancestors(its, parents)))
                    if its
                    else data
                )

    return completed()


def _entries_of(part: _Lines | _Entries) -> list[Entry | Broken]:
    return part.entries if isinstance(part, _Entries) else []


def _ancestors(keys: set[str], parents: dict[str, Entry]) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for _ in range(bibtex.MAX_CROSSREFS):
        found |= (generation := {key: parents[key] for key in keys if key in parents})
        keys = {key for parent in generation.values() for key in bibtex.parent_keys(parent)}
    return found
