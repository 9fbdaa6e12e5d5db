"""CSV and TSV with any separator, and the tab-delimited export of Web of Science."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from keymill.formats import limits, rows
from keymill.formats.columns import Columns
from keymill.formats.rows import Row
from keymill.records import Problem, Record

_SEPARATORS = "\t,;|"
_DECLARED = re.compile(r'\s*+"?sep=([^\w"\n])', re.IGNORECASE)
_WEB_OF_SCIENCE = re.compile(r"\s*+(?:[A-Z][A-Z\d]\t){5}")


def read(source: str, text: str, topic: str, columns: Columns) -> Iterator[Record | Problem]:
    lines = _lines(text)
    if _WEB_OF_SCIENCE.match(text):  # It never quotes, so a quote is part of the text.
        table: Iterator[Row] = (Row(number, line.split("\t")) for number, line in enumerate(lines, 1))
    elif declared := _DECLARED.match(text):
        table = islice(rows.filled(_rows(lines, declared[1])), 1, None)
    else:
        table = _rows(lines, max(_SEPARATORS, key=lambda mark: _fit(lines, mark, columns, rows.MAX_TITLE_ROWS + 1)))
    return rows.read(source, table, topic, columns)


def has_header(opening: str, columns: Columns) -> bool:
    """Whether a text of unknown format is a table."""
    lines = _lines(opening)
    fits = (_fit(lines, mark, columns, 6) for mark in _SEPARATORS)
    return any(parts > 1 or (columns and parts and width > 1) for parts, width in fits)


def _fit(lines: list[str], separator: str, columns: Columns, count: int) -> tuple[int, int]:
    """How many parts of a record the header names when the rows are split so, and how many cells it has."""
    opening = list(islice(rows.filled(_rows(lines, separator)), count))
    place, found = rows.find_header(opening, columns)
    return len(found), len(opening[place].cells) if opening else 0


def _lines(text: str) -> list[str]:
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")
    if text.startswith("```"):  # Copied from a page in Markdown.
        text = text.removesuffix("```")
    return text.split("\n")


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    """After a row with a wrong quote, reading goes on at its second line, so that it swallows no other row."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_RECORD))
    start = 0
    while start < len(lines):
        first = start
        rest = (lines[place] + "\n" for place in range(first, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=separator != " ", strict=True)
        try:
            for cells in reader:
                yield Row(start + 1, cells)
                start = first + reader.line_num
            return
        except csv.Error:
            yield _loosely(lines[start], start + 1, separator)
            start += 1


def _loosely(line: str, number: int, separator: str) -> Row:
    """A row as people type it: a cell may start with a quotation, and spaces may follow a closing quote."""
    if len(line) > limits.MAX_RECORD:
        return Row(number, (), f"it has more than {limits.MAX_RECORD:,} characters, the limit")
    if line.count('"') % 2 or '"' not in line:
        return Row(number, (), "a quote is never closed, or is not doubled inside a quoted cell")
    mark = re.escape(separator)
    cells = re.findall(rf'{mark}(?: *+"((?>(?:[^"]|"")*))" *+(?={mark}|$)|([^{mark}]*+))', separator + line)
    return Row(number, [quoted.replace('""', '"') or bare for quoted, bare in cells])
