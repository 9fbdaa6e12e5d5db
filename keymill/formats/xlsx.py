"""Excel workbooks: every visible sheet that has a column of text."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from itertools import islice
from typing import Any

from msgspec.structs import replace

from keymill.errors import InputError
from keymill.formats import rows
from keymill.formats.columns import Columns
from keymill.formats.rows import Row
from keymill.records import Problem, Record

_ROWS_IN_A_SHEET = 1 << 20


def read(source: str, data: bytes, topic: str, columns: Columns) -> Iterator[Record | Problem]:
    """Rows are numbered as in Excel on the first sheet with records. Later sheets count on from there."""
    from openpyxl import load_workbook

    with _explained():
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    refusals, offset, last = [], 0, 0
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        try:
            for item in rows.read(source, _rows(sheet, offset), topic, columns):
                last = item.line
                if isinstance(item, Problem) and offset:
                    item = replace(item, message=f"row {item.line - offset} of sheet {sheet.title!r}: {item.message}")
                yield item
        except rows.NoHeader as error:
            refusals.append(str(error))
        offset = last
    if not last:
        raise InputError(max(refusals, key=len, default="the workbook has no visible sheet; unhide one"))


def _rows(sheet: Any, offset: int) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs declare a wrong size.
    numbered = enumerate(islice(sheet.iter_rows(values_only=True), _ROWS_IN_A_SHEET), offset + 1)
    while True:
        with _explained():
            block = list(islice(numbered, 256))
        if not block:
            return
        for number, values in block:
            yield Row(number, [unescape(_text(value)) for value in values], aligned=True)


def _text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            yield
    except MemoryError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
        raise InputError(f"the workbook is damaged ({error!r:.80}); save it again, as xlsx or CSV") from error
