"""Plain tables of at most 100 columns. A wider one continues below."""

import io
import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console

from keymill.evaluation.protocol import LIST_METRICS
from keymill.evaluation.report import Report
from keymill.evaluation.views import grids, statement
from keymill.formats.tables import printable, text_table

_WIDTH = 100
_WIDEST_LABEL = 40
_WIDEST_HEADING = 24
_Column = tuple[str, list[str]]


def render(report: Report, by: Sequence[str]) -> str:
    report = grids.ranked(report)
    protocol, labels = report.settings, [row.label for row in report.rows]
    others = grids.measured(report, protocol.gold, protocol.average, ("F1@O", "F1@M", *LIST_METRICS))
    parts = [
        *_tables("method", labels, list(_comparison(report))),
        *_tables("method", labels, _columns(grids.at_k(report)), together=3),
        *_tables("method", labels, _columns(others)),
    ]
    for dimension in filter(report.breakdowns.__contains__, by):
        grid = grids.breakdown(report, dimension)
        parts += _tables(f"{protocol.metric} by {dimension} (records)", grid.labels, _columns(grid))
    notes = list(statement.notes(report, by))
    if others.columns:
        classes = ", ".join(f"{mean:.2f} {name}" for name, mean in report.keyword_classes.items())
        notes += ["@O: at the number of keywords; @M: at the answer's length.", f"Keywords of a record: {classes}."]
    notes += [report.protocol, f"keymill {report.version}."]
    lines = (textwrap.fill(printable(note), _WIDTH, subsequent_indent="  ", break_on_hyphens=False) for note in notes)
    return "\n".join([*parts, *lines]) + "\n"


def _comparison(report: Report) -> Iterator[_Column]:
    """The compared metric, and beside it the same for the other sets of keywords and the other average."""
    protocol = report.settings
    if not (compared := [row.comparison for row in report.rows if row.comparison]):
        return
    yield protocol.metric, [f"{one.score:.4f}" for one in compared]
    yield "95% interval", ["{:.4f}–{:.4f}".format(*one.interval) for one in compared]
    if len(compared) > 1:
        yield "p", list(map(statement.p_value, report.rows))
    for gold, averages in report.rows[0].metrics.items():
        for average in averages:
            if (gold == protocol.gold) != (average == protocol.average):
                heading = average if gold == protocol.gold else f"{gold} gold"
                yield heading, [f"{row.metrics[gold][average][protocol.metric]:.4f}" for row in report.rows]


def _columns(grid: grids.Grid) -> list[_Column]:
    return [(name, [f"{row[place]:.4f}" for row in grid.values]) for place, name in enumerate(grid.columns)]


def _tables(corner: str, labels: list[str], columns: list[_Column], together: int = 1) -> Iterator[str]:
    """Each run of `together` columns stays in one table."""
    first = min(max(map(cell_len, [corner, *labels])), _WIDEST_LABEL)
    widths = [min(max(map(cell_len, [name, *cells])), _WIDEST_HEADING) for name, cells in columns]
    start = 0
    while start < len(columns):
        ends = range(start + together, len(columns) + 1, together)
        end = max(end for end in ends if first + sum(widths[start:end]) + 2 * (end - start) <= _WIDTH)
        names, cells = zip(*columns[start:end], strict=True)
        table = text_table([corner, *names], zip(labels, *cells, strict=True), right=names)
        for column, width in zip(table.columns, [first, *widths[start:end]], strict=True):
            column.max_width = width
        text = io.StringIO()
        Console(file=text, width=_WIDTH, color_system=None, force_jupyter=False).print(table)
        yield "".join(line.rstrip() + "\n" for line in text.getvalue().splitlines())
        start = end
