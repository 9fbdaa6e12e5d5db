"""A report's figures, arranged in the tables that several views show."""

from collections.abc import Sequence

from msgspec import Struct, structs

from keymill.evaluation.protocol import Average, Gold
from keymill.evaluation.report import Report


class Grid(Struct, frozen=True):
    columns: list[str]
    labels: list[str]
    values: list[list[float]]
    """For each label, one for each column."""

    @property
    def highest(self) -> list[float]:
        return [max(column) for column in zip(*self.values, strict=True)]


def ranked(report: Report) -> Report:
    """The same report with its best method first. One without a comparison keeps its order."""
    scores = [row.comparison.score if row.comparison else 0 for row in report.rows]
    order = sorted(range(len(scores)), key=lambda row: -scores[row])
    breakdowns = {
        dimension: [structs.replace(one, scores=[one.scores[row] for row in order]) for one in slices]
        for dimension, slices in report.breakdowns.items()
    }
    return structs.replace(report, rows=[report.rows[row] for row in order], breakdowns=breakdowns)


def at_k(report: Report) -> Grid:
    return Grid(
        [f"{name}@{one.k}" for one in report.rows[0].scores for name in ("P", "R", "F1")],
        [row.label for row in report.rows],
        [[value for one in row.scores for value in (one.precision, one.recall, one.f1)] for row in report.rows],
    )


def measured(report: Report, gold: Gold, average: Average, names: Sequence[str]) -> Grid:
    """It has no columns if the report lacks that set of keywords."""
    columns = list(names) if gold in report.rows[0].metrics else []
    values = [[row.metrics[gold][average][name] for name in columns] for row in report.rows]
    return Grid(columns, [row.label for row in report.rows], values)


def breakdown(report: Report, dimension: str) -> Grid:
    """The compared metric, with a row for each group and a column for each method."""
    slices = report.breakdowns[dimension]
    return Grid(
        [row.label for row in report.rows],
        [f"{one.name or f'no {dimension}'} ({one.records:,})" for one in slices],
        [one.scores for one in slices],
    )
