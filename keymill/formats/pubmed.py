"""PubMed's own format, also called MEDLINE or nbib."""

import re
from collections.abc import Iterator

from keymill.errors import InputError
from keymill.formats import objects
from keymill.formats.markup import DASH, collapse
from keymill.records import Problem, Record

_TAG = re.compile(rf"(?=[A-Z\d\s]{{4}}{DASH})([A-Z][A-Z\d]{{1,3}})\s*{DASH}(?:\s|$)")
_AUTHORS_OWN = "NOTNLM"
"""The owner of the terms that came with the paper. NASA, KIE and others are indexers."""


def read(source: str, text: str, topic: str, first_line: int = 1) -> Iterator[Record | Problem]:
    line = 0
    for line, fields in _entries(text, first_line):
        yield _record(fields, source, line, topic)
    if not line:
        raise InputError('the file has no PubMed entry, which starts "PMID- "; export it in the format "PubMed"')


def _entries(text: str, first_line: int) -> Iterator[tuple[int, list[tuple[str, list[str]]]]]:
    """Each entry's first line, and its tags with their lines."""
    fields: list[tuple[str, list[str]]] = []
    start, after_gap, has_title = 0, False, False
    for number, line in enumerate(text.split("\n"), first_line):
        line = line.rstrip().lstrip("\ufeff")
        if tag := _TAG.match(line):
            # An entry of PubMed Central starts with another tag.
            opens = after_gap and has_title and tag[1] == "PMC"
            if fields and (opens or (tag[1] == "TI" and has_title) or (tag[1] == "PMID" and fields[-1][0] != "PMC")):
                yield start, fields
                fields, has_title = [], False
            start = start if fields else number
            has_title |= tag[1] == "TI"
            fields.append((tag[1], [line[tag.end() :]]))
        elif fields and line:
            fields[-1][1].append(line)
        after_gap = not line
    if fields:
        yield start, fields


def _record(fields: list[tuple[str, list[str]]], source: str, line: int, topic: str) -> Record | Problem:
    values: dict[str, list[str]] = {}
    keywords, owner = [], _AUTHORS_OWN
    for tag, lines in fields:
        value = collapse("\n".join(lines))
        owner = value if tag == "OTO" else owner
        if tag == "OT" and owner == _AUTHORS_OWN:
            keywords.append(value.lstrip("*"))
        else:
            values.setdefault(tag, []).append(value)

    def take(*tags: str) -> list[str]:
        return next((values.pop(tag) for tag in tags if tag in values), [])

    parts = {
        "id": take("PMID", "PMC"),
        "title": take("TI", "BTI"),
        "abstract": take("AB", "OAB"),
        "keywords": keywords,
        "authors": take("FAU", "AU"),
        "year": values.get("DP"),
        "venue": take("JT", "TA", "BTI"),
        "doi": next((value for value in values.get("LID", []) + values.get("AID", []) if value.endswith("[doi]")), ""),
        "kind": values.get("PT", [""])[0],
    }
    if not parts["title"] and not parts["abstract"]:
        message = "it has no title (TI) or abstract (AB); the entry was skipped"
        return Problem(source=source, line=line, entry=" ".join(parts["id"] or ()), message=message)
    return objects.record(parts, {tag.lower(): "\n".join(lines) for tag, lines in values.items()}, source, line, topic)
