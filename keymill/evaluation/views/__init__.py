"""A report as text to read, to paste into a paper or to load into another program."""

from collections.abc import Sequence

import msgspec

from keymill.errors import unknown
from keymill.evaluation.report import Report
from keymill.evaluation.views import latex, page, spreadsheet, terminal

DIMENSIONS = ("topic", "venue", "year")


def _json(report: Report, by: Sequence[str]) -> str:
    return msgspec.json.format(msgspec.json.encode(report)).decode() + "\n"


_VIEWS = {
    "table": terminal.render,
    "json": _json,
    "csv": spreadsheet.render,
    "latex": latex.render,
    "html": page.render,
}
FORMATS = tuple(_VIEWS)


def render(report: Report, format: str = "table", by: str | Sequence[str] = ()) -> str:
    """`by` adds breakdowns to a table, CSV or LaTeX. JSON and HTML always have them."""
    dimensions = [by] if isinstance(by, str) else list(dict.fromkeys(by))
    if format not in _VIEWS:
        raise unknown("format of a report", format, FORMATS)
    for dimension in dimensions:
        if dimension not in DIMENSIONS:
            raise unknown("breakdown", dimension, DIMENSIONS)
    return _VIEWS[format](report, dimensions)
