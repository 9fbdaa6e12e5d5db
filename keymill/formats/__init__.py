"""Files to records. A format is one module with a `read` function, and one line in `FORMATS`."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from os import PathLike
from pathlib import Path, PurePath
from typing import NamedTuple

from keymill.errors import InputError
from keymill.formats import archive, benchmark, files, limits
from keymill.formats.files import check_encoding
from keymill.formats.markup import collapse
from keymill.formats.topics import Topics
from keymill.records import Problem, Record

__all__ = ["Topics", "check_encoding", "find_files", "load", "parse", "read", "split"]

Reader = Callable[[str, str, str], Iterator[Record | Problem]]
"""Takes the source's name, its text, and a topic that (unless empty) replaces the records' own."""


class Format(NamedTuple):
    module: str
    suffixes: tuple[str, ...]
    signature: str
    """A pattern that the opening of such a file has, for when its name does not tell."""


_COMMENTS = r"(?>(?:\s++|%.*+)*)"
_ENTRY = r"@[A-Za-z]++[ \t]*+[{(]"
FORMATS = (
    Format("jsonl", (".jsonl", ".ndjson"), r'\A\s*+\{\s*+"'),
    Format("ris", (".ris",), r"\A(?:.{0,200}\n){0,8}?\ufeff?TY  ?- "),
    # An entry after a short header, or three of them anywhere: a paper may quote one.
    Format(
        "bibtex",
        (".bib", ".bibtex"),
        rf"\A(?>(?:{_COMMENTS}[^@].{{0,60}}+\n){{0,3}}){_COMMENTS}{_ENTRY}|\A(?>(?s:.*?)\n{_ENTRY}){{3}}",
    ),
    Format("plain", (".txt", ".text"), ""),
)
SUFFIXES = tuple(suffix for known in FORMATS for suffix in known.suffixes) + (".zip",)

_OPENING = 1 << 18
_OTHER_EXPORT = r"(?m)^(?:TY  - |PMID- |FN .*\nVR \d|PT\tAU\t)|\A\s*(?:\[\s*\{|%PDF-|<\?xml)"


def find_files(paths: Iterable[str | PathLike[str]]) -> list[Path]:
    """The files that the paths name, each once. Folders give their files of known formats; `-` stays."""
    return files.find(paths, SUFFIXES)


def load(path: Path) -> bytes:
    """The bytes of a file as they are stored, of standard input for `-`, or of a benchmark's folder as an archive."""
    is_benchmark = path != files.STANDARD_INPUT and os.path.isdir(path / files.DOCUMENTS)  # noqa: PTH112
    return benchmark.load(path) if is_benchmark else files.load(path)


def split(source: str, data: bytes) -> Iterator[archive.Member | Problem]:
    """The readable files of a zip archive, named as in `all.zip/refs.bib`. Any other file stays whole."""
    return archive.split(files.printable_name(source), data, SUFFIXES)


def parse(
    source: str, data: bytes, *, encoding: str | None = None, topic: str | Topics = ""
) -> Iterator[Record | Problem]:
    """The entries of one file or archive, in order. A file that gives none gives a problem that says why."""
    for member in split(source, data):
        if isinstance(member, Problem):
            yield member
            continue
        its_topic = collapse(topic) if isinstance(topic, str) else topic.of(member.source)
        try:
            yield from map(_within_limit, _entries(*member, its_topic, encoding))
        except (InputError, MemoryError) as error:
            message = limits.OUT_OF_MEMORY if isinstance(error, MemoryError) else str(error)
            yield Problem(source=member.source, message=message)


def read(
    paths: Iterable[str | PathLike[str]], *, encoding: str | None = None, topics: Topics | None = None
) -> Iterator[Record | Problem]:
    """The entries of files and folders, in order. Every path is checked before the first is read."""
    for path in find_files(paths):
        source = str(path)
        try:
            data = load(path)
        except InputError as error:
            yield Problem(source=files.printable_name(source), message=str(error).removeprefix(f"{source}: "))
        else:
            yield from parse(source, data, encoding=encoding, topic=topics or "")


def _entries(source: str, data: bytes, topic: str, encoding: str | None) -> Iterator[Record | Problem]:
    data = files.unpack(data)
    if archive.is_zip(data):
        return benchmark.read(source, archive.Archive(data), topic, encoding)
    text = files.decode(data, encoding)
    return _reader(source, text[:_OPENING])(source, text, topic)


def _within_limit(item: Record | Problem) -> Record | Problem:
    if isinstance(item, Record):
        try:
            limits.check_length(len(item.title) + len(item.abstract) + len(item.text))
        except InputError as error:
            return Problem(source=item.source, line=item.line, entry=item.id, message=str(error))
    return item


def _reader(source: str, opening: str) -> Reader:
    """The suffix decides, unless it is unknown or says only "text": then the content does."""
    suffix = files.suffix(PurePath(source))
    chosen = next((known for known in FORMATS if suffix in known.suffixes and known.signature), None)
    if chosen is None:
        chosen = next(known for known in FORMATS if re.search(known.signature, opening))
        if not chosen.signature and (suffix not in ("", *chosen.suffixes) or re.search(_OTHER_EXPORT, opening)):
            raise InputError(
                "the file is in a format that keymill does not read; "
                "save it as BibTeX (.bib), JSON Lines (.jsonl) or one paper's plain text (.txt)"
            )
    reader: Reader = import_module(f"{__name__}.{chosen.module}").read
    return reader
