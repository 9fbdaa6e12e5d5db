"""An evaluation's figures, with all that is needed to repeat it."""

from collections.abc import Sequence
from typing import Any, Self

from msgspec import Struct

from keymill import __version__
from keymill.errors import InputError
from keymill.evaluation.metrics import Scores, Tally
from keymill.models.recipe import Recipe

PROTOCOL = "Exact match after Porter stemming, against all gold keywords; mean over records; precision divides by k."


class Row(Struct, frozen=True):
    method: str
    label: str
    parameters: dict[str, Any]
    failed: int
    trained_on: int
    scores: list[Scores]


class Report(Struct, frozen=True, kw_only=True):
    data: str
    library: str | None
    """None if the data was its own library, with each record's own keywords left out."""
    removed_from_library: int
    scored: int
    without_gold: int
    rows: list[Row]
    protocol: str
    version: str

    @classmethod
    def of(cls, data: str, library: str | None, rows: Sequence[tuple[Recipe, Tally]], removed: int = 0) -> Self:
        counts = rows[0][1]
        if not counts.scored:
            raise InputError(f"{data}: no record has keywords, so there is nothing to compare the phrases with")
        return cls(
            data=data,
            library=library,
            removed_from_library=removed,
            scored=counts.scored,
            without_gold=counts.without_gold,
            rows=[Row(r.method, r.label, r.parameters, t.failed, t.trained_on, t.means) for r, t in rows],
            protocol=PROTOCOL,
            version=__version__,
        )
