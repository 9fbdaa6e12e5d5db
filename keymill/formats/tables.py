"""Writing tables that spreadsheets open."""

import csv
from collections.abc import Iterable, Sequence
from typing import TextIO


def write_csv(stream: TextIO, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    writer = csv.writer(stream)
    writer.writerow(columns)
    writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
