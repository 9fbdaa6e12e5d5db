"""Files to records. A format is one module with a `read` function, and one line in `FORMATS`."""

import re
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from os import PathLike
from pathlib import Path, PurePath
from typing import NamedTuple

from keymill.errors import InputError
from keymill.formats import files
from keymill.formats.files import check_encoding, load
from keymill.formats.markup import collapse
from keymill.formats.topics import Topics
from keymill.records import Problem, Record

__all__ = ["Topics", "check_encoding", "find_files", "load", "parse", "read"]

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
    # An entry after a short header, or three of them anywhere: a paper may quote one.
    Format(
        "bibtex",
        (".bib", ".bibtex"),
        rf"\A(?>(?:{_COMMENTS}[^@].{{0,60}}+\n){{0,3}}){_COMMENTS}{_ENTRY}|\A(?>(?s:.*?)\n{_ENTRY}){{3}}",
    ),
    Format("plain", (".txt", ".text"), ""),
)
SUFFIXES = tuple(suffix for known in FORMATS for suffix in known.suffixes)

_OPENING = 1 << 18
_OTHER_EXPORT = r"(?m)^(?:TY  - |PMID- |FN .*\nVR \d|PT\tAU\t)|\A\s*(?:\[\s*\{|%PDF-|<\?xml)"


def find_files(paths: Iterable[str | PathLike[str]]) -> list[Path]:
    """The files that the paths name, each once. Folders give their files of known formats; `-` stays."""
    return files.find(paths, SUFFIXES)


def parse(source: str, data: bytes, *, encoding: str | None = None, topic: str = "") -> Iterator[Record | Problem]:
    """The entries of one file, in order. A file that gives none gives a problem that says why."""
    source = files.printable_name(source)
    try:
        text = files.decode(files.unpack(data), encoding)
        reader = _reader(source, text[:_OPENING])
    except InputError as error:
        yield Problem(source=source, message=str(error))
    else:
        yield from reader(source, text, collapse(topic))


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
            yield from parse(source, data, encoding=encoding, topic=topics.of(source) if topics else "")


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
