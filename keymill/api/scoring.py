"""How well methods find the keywords that people chose."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from keymill import papers
from keymill.api.extractor import Extractor, library_source
from keymill.api.sources import Source, Sources
from keymill.evaluation import CUTOFFS, Report, Tally
from keymill.models.recipe import Recipe
from keymill.records import Record


def score(
    data: Sources,
    methods: str | Iterable[str] = (),
    *,
    library: Sources | None = None,
    parameters: Mapping[str, object] = {},
    where: str | None = None,
    library_where: str | None = None,
    processes: int = 1,
    **options: Any,
) -> Report:
    """Compare methods on records that have keywords. Without a library, the data is its own, leave-one-out."""
    recipes = Recipe.make_each(
        [methods] if isinstance(methods, str) else methods, parameters, **{"top": max(CUTOFFS), **options}
    )
    source = None if library is None else library_source(library, where=library_where)
    return compare(recipes, Source(data, where=where), source, processes)


def compare(recipes: Sequence[Recipe], data: Source, library: Source | None, processes: int) -> Report:
    for recipe in recipes:
        recipe.check_library(explicit=library is not None)
    records = list(data.records())
    evaluated = papers.distinct(records)
    context, removed = (records, 0) if library is None else _without(records, library.records())
    rows = []
    for recipe in recipes:
        results = Extractor.of(recipe, Source(context)).stream(evaluated, processes=processes)
        rows.append((recipe, Tally.of(recipe, evaluated, results)))
    name = None if library is None else str(library) if library.files or library.held else "none"
    return Report.of(str(data), name, rows, removed)


def _without(evaluated: Iterable[Record], library: Iterable[Record]) -> tuple[list[Record], int]:
    """The library without any copy of an evaluated record, and the number of papers that were taken out."""
    known = {digest for record in evaluated for digest in papers.fingerprints(record)}
    others = papers.distinct(library)
    kept = [record for record in others if known.isdisjoint(papers.fingerprints(record))]
    return kept, len(others) - len(kept)
