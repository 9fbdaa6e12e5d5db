"""A table's rows as records, from a text file or a workbook."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from keymill.errors import InputError
from keymill.formats import objects
from keymill.formats.columns import TEXTS, Columns, Layout, check_named, layout, listing
from keymill.formats.markup import collapse
from keymill.records import Problem, Record

MAX_TITLE_ROWS = 50
"""Rows with content that may stand above the header."""

_NOTHING = frozenset(["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "-", "[No abstract available]"])
_ESCAPED_FORMULA = re.compile(r"'\s*[=+@-]")
_GROUPED_YEAR = re.compile(r"([12])[.,'’\s](\d{3})(?:[.,]0+)?")


class Row(NamedTuple):
    line: int
    cells: Sequence[str]
    fault: str = ""
    aligned: bool = False
    """Whether each cell is surely in its column, as in a workbook."""


class NoHeader(InputError):
    """No row names a column of text."""


def find_header(rows: Sequence[Row], columns: Columns) -> tuple[int, Layout]:
    """The place and meaning of the row that names most parts of a record. Its layout is empty if none names a text."""
    layouts = ((place, layout(row.cells, columns)) for place, row in enumerate(rows))
    headers = [(place, found) for place, found in layouts if not found.keys().isdisjoint(TEXTS)]
    return max(headers, key=lambda header: len(header[1]), default=(0, {}))


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if row.fault or any(map(str.strip, row.cells)))


def read(source: str, rows: Iterable[Row], topic: str, columns: Columns) -> Iterator[Record | Problem]:
    rows = filled(rows)
    opening = list(islice(rows, MAX_TITLE_ROWS + 1))
    place, places = find_header(opening, columns)
    if not places:
        names = listing(max(opening, key=lambda row: len(row.cells)).cells) if opening else ""
        if not names:
            raise NoHeader("the table is empty; export or copy it again")
        raise NoHeader(
            f"the table has no title, abstract or text column, only {names}; name one as in --columns abstract=NAME"
        )
    header = tuple(map(str.strip, opening[place].cells))
    check_named(columns, places, header)
    body = (row for row in chain(opening[place + 1 :], rows) if tuple(map(_cell, row.cells)) != header)
    row = None
    for row in body:
        yield _record(row, header, places, source, topic)
    if row is None:
        raise NoHeader("the table has a header but no rows; export it again")


def _record(row: Row, header: tuple[str, ...], places: Layout, source: str, topic: str) -> Record | Problem:
    def skipped(cause: str, entry: str = "") -> Problem:
        return Problem(source=source, line=row.line, entry=entry, message=f"{cause}; the row was skipped")

    if row.fault:
        return skipped(row.fault)
    cells = [*map(_cell, row.cells), *[""] * (len(header) - len(row.cells))]
    if not row.aligned and any(cells[len(header) :]):
        return skipped("it has more cells than the header, so a cell that holds the separator may lack its quotes")
    parts, others = objects.divide(header + ("",) * (len(cells) - len(header)), cells, places)
    parts = {part: value for part, value in parts.items() if value and (value not in _NOTHING or part == "id")}
    if parts.keys().isdisjoint((*TEXTS, "keywords")):
        return skipped("it has no title, abstract or text", collapse(parts.get("id", ""))[:80])
    if "keywords" in parts:
        parts["keywords"] = _listed(parts["keywords"], lines=True)
    if "authors" in parts:
        parts["authors"] = _listed(parts["authors"], lines=False)
    if grouped := _GROUPED_YEAR.fullmatch(parts.get("year", "")):
        parts["year"] = grouped[1] + grouped[2]
    return objects.record(parts, others, source, row.line, topic)


def _cell(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it, or the byte order mark of a joined file."""
    cell = cell.strip().removeprefix("\ufeff")
    return cell[1:] if _ESCAPED_FORMULA.match(cell) else cell


def _listed(cell: str, *, lines: bool) -> str | list[str]:
    """A list as scripts write it into a cell, or as people type it there."""
    if cell.startswith(("['", '["', "[]")):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            items = ast.literal_eval(cell)
            if isinstance(items, list) and all(isinstance(item, str) for item in items):
                return items
    if ";" not in cell and "|" in cell:
        return cell.split("|")
    return cell.split("\n") if lines and "\n" in cell and ";" not in cell and "," not in cell else cell
