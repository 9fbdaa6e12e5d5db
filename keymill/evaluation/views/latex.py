"""Tables for a paper. They need the package booktabs."""

from collections.abc import Iterable, Sequence

from pylatexenc.latexencode import unicode_to_latex

from keymill.evaluation.report import Report, Row
from keymill.evaluation.views import grids, statement
from keymill.formats.tables import printable

_METHODS_ACROSS = 6
_GROUPS_DOWN = 40


def render(report: Report, by: Sequence[str]) -> str:
    grid, metric = grids.at_k(report), report.settings.metric
    head = ["Method", *grid.columns]
    rows = [
        [_text(label), *map(_figure, values, _best(grid.highest, len(grid.labels)))]
        for label, values in zip(grid.labels, grid.values, strict=True)
    ]
    caption = _text(f"Keyphrases of {report.data}. {report.protocol}")
    if scores := [row.comparison.score for row in report.rows if row.comparison]:
        head[1:1] = [rf"{metric} [95\% interval]"]
        for cells, row in zip(rows, report.rows, strict=True):
            cells.insert(1, _compared(row, *_best([max(scores)], len(scores))))
    if len(rows) > 1:
        caption += " The best is in bold."
    if any(map(statement.is_worse, report.rows)):
        caption += rf" $^\dagger$Worse than the best ($p < {statement.SIGNIFICANT}$)."
    notes = " ".join([*statement.notes(report, by), f"keymill {report.version}."])
    tables = [_table(caption, head, rows, _text(notes))]
    for dimension in filter(report.breakdowns.__contains__, by):
        tables += _breakdown(report, dimension)
    return "% keymill report. It needs \\usepackage{booktabs}.\n" + "\n".join(tables)


def _breakdown(report: Report, dimension: str) -> Iterable[str]:
    """In as many tables as it takes, since one cannot run over a page."""
    grid = grids.breakdown(report, dimension)
    caption = _text(f"{report.settings.metric} by {dimension}, on {report.data}. {report.protocol}")
    rows = [
        [_text(label), *map(_figure, values, _best([max(values)] * len(values), len(values)))]
        for label, values in zip(grid.labels, grid.values, strict=True)
    ]
    for left in range(0, len(grid.columns), _METHODS_ACROSS):
        head = [f"{dimension.title()} (records)", *map(_text, grid.columns[left : left + _METHODS_ACROSS])]
        for top in range(0, len(rows), _GROUPS_DOWN):
            part = [[name, *cells[left : left + _METHODS_ACROSS]] for name, *cells in rows[top : top + _GROUPS_DOWN]]
            yield _table(caption, head, part)


def _table(caption: str, head: list[str], rows: list[list[str]], notes: str = "") -> str:
    def line(cells: list[str]) -> str:
        # Unbraced, a leading [ or * would be an argument of the \\ or the rule before it.
        return " & ".join([f"{{{cells[0]}}}", *cells[1:]]) + r" \\"

    lines = [
        r"\begin{table*}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(head) - 1)}}}",
        r"\toprule",
        line(head),
        r"\midrule",
        *map(line, rows),
        r"\bottomrule",
        r"\end{tabular}",
        *([rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize\raggedright {notes}}}"] if notes else []),
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _best(highest: Sequence[float], rivals: int) -> list[float | None]:
    """A method on its own is not the best."""
    return [value if rivals > 1 else None for value in highest]


def _figure(value: float, best: float | None) -> str:
    return rf"\textbf{{{value:.3f}}}" if value == best else f"{value:.3f}"


def _compared(row: Row, best: float | None) -> str:
    assert row.comparison
    mark = r"$^\dagger$" if statement.is_worse(row) else r"\phantom{$^\dagger$}"
    low, high = row.comparison.interval
    return f"{_figure(row.comparison.score, best)}{mark} [{low:.3f}, {high:.3f}]"


def _text(text: str) -> str:
    plain = printable(" ".join(text.split())).replace("\ufffd", "?")
    escaped: str = unicode_to_latex(plain, unknown_char_warning=False)
    return escaped.replace("|", r"\textbar{}")
