"""One HTML page that needs no script and loads nothing."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from msgspec import Struct, structs

from keymill.evaluation.protocol import Average, Gold
from keymill.evaluation.report import Report
from keymill.evaluation.views import grids, statement

_MOST_GROUPS = 20


class Axis(Struct, frozen=True):
    """Round numbers around some scores."""

    ticks: list[float]

    @classmethod
    def around(cls, scores: Sequence[float]) -> "Axis":
        low, high = min(scores), max(scores)
        step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.2, 0.25) if high - low <= 4 * step)
        first = math.floor(low / step)
        return cls([tick * step for tick in range(first, max(math.ceil(high / step), first + 1) + 1)])

    def share(self, score: float) -> float:
        """0 at the first tick, and 1 at the last."""
        return (score - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


def render(report: Report, by: Sequence[str]) -> str:
    report = grids.ranked(report)
    bounds = [bound for row in report.rows if row.comparison for bound in row.comparison.interval]
    return _template().render(
        report=report,
        statement=statement,
        at_k=grids.at_k(report),
        interval_axis=Axis.around(bounds) if bounds else None,
        f1_axis=Axis.around([one.f1 for row in report.rows for one in row.scores]),
        measured=list(_measured(report)),
        breakdowns=list(_breakdowns(report)),
    )


def _measured(report: Report) -> Iterator[tuple[Gold, Average, grids.Grid]]:
    for gold, averages in report.rows[0].metrics.items():
        for average in averages:
            yield gold, average, grids.measured(report, gold, average, report.settings.metrics)


def _breakdowns(report: Report) -> Iterator[tuple[str, grids.Grid, int]]:
    """Each with the number of its smallest groups that are left out."""
    for dimension, slices in report.breakdowns.items():
        if len(slices) > 1:
            largest = sorted(range(len(slices)), key=lambda place: -slices[place].records)[:_MOST_GROUPS]
            shown = structs.replace(report, breakdowns={dimension: [slices[place] for place in sorted(largest)]})
            yield dimension, grids.breakdown(shown, dimension), len(slices) - len(largest)


@cache
def _template() -> Template:
    loader = PackageLoader("keymill.evaluation.views")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    pages.filters |= {"score": "{:.3f}".format, "percent": "{:.1%}".format, "number": "{:,}".format}
    return pages.get_template("report.html")
