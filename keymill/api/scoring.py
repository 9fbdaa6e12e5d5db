"""How well methods find the keywords that people chose."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from keymill import papers
from keymill.api.extractor import Extractor, library_source
from keymill.api.sources import Source, Sources
from keymill.evaluation.comparing import Entrant, make_report
from keymill.evaluation.protocol import Protocol
from keymill.evaluation.report import Report
from keymill.evaluation.tally import Answer, Tally
from keymill.models.recipe import MOST_PHRASES, Recipe
from keymill.records import Record, Result

_RECORDS_AT_ONCE = 2000


def score(
    data: Sources,
    methods: str | Iterable[str] = (),
    *,
    library: Sources | None = None,
    parameters: Mapping[str, object] = {},
    where: str | None = None,
    library_where: str | None = None,
    processes: int = 1,
    k: int | Iterable[int] | None = None,
    top: int | None = None,
    match: str = "stemmed",
    gold: str = "all",
    average: str = "macro",
    metric: str | None = None,
    **options: Any,
) -> Report:
    """Compare methods on records that have keywords. Without a library, the data is its own, leave-one-out."""
    protocol = Protocol.make(k, top, match, gold, average, metric)
    recipes = Recipe.make_each([methods] if isinstance(methods, str) else methods, parameters, **options)
    source = None if library is None else library_source(library, where=library_where)
    return compare(protocol, recipes, Source(data, where=where), source, processes)


def compare(
    protocol: Protocol, recipes: Sequence[Recipe], data: Source, library: Source | None, processes: int
) -> Report:
    for recipe in recipes:
        recipe.check_library(explicit=library is not None)
    records = list(data.records())
    evaluated = papers.distinct(records)
    context, removed = (records, 0) if library is None else _without(records, library.records())
    depth = min(max(protocol.top, *(len(record.keywords) for record in evaluated), 1), MOST_PHRASES)
    answers = [
        list(
            map(
                answer_of,
                Extractor.of(replace(recipe, top=depth), Source(context)).stream(evaluated, processes=processes),
            )
        )
        for recipe in recipes
    ]
    parts = []
    for start in range(0, len(evaluated) or 1, _RECORDS_AT_ONCE):
        some = slice(start, start + _RECORDS_AT_ONCE)
        seen = [trained_on(recipe, evaluated[some]) for recipe in recipes]
        parts.append(Tally.of(protocol, evaluated[some], [given[some] for given in answers], seen))
    name = None if library is None else str(library) if library.files or library.held else "none"
    entrants = list(map(Entrant.of, recipes))
    return make_report(protocol, entrants, Tally.total(parts), data=str(data), library=name, removed=removed)


def answer_of(result: Result) -> Answer:
    return None if result.status == "failed" else [keyphrase.phrase for keyphrase in result.keyphrases]


def trained_on(recipe: Recipe, records: Iterable[Record]) -> int:
    return recipe.build().trained_on([record for record in records if record.keywords])


def _without(evaluated: Iterable[Record], library: Iterable[Record]) -> tuple[list[Record], int]:
    """The library without any copy of an evaluated record, and the number of papers that were taken out."""
    known = {digest for record in evaluated for digest in papers.wide_fingerprints(record)}
    others = papers.distinct(library)
    kept = [record for record in others if known.isdisjoint(papers.fingerprints(record))]
    return kept, len(others) - len(kept)
