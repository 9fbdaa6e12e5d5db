"""The commands that work on files, with no server: extract, score and methods."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from keymill.cli import options
from keymill.cli.output import choose_format, progress, refuse_overwriting, table, write_report, write_results
from keymill.cli.summary import Summary
from keymill.formats import Topics
from keymill.models.registry import DEFAULT_METHOD, METHODS, method_class
from keymill.records import Result

if TYPE_CHECKING:
    from keymill.api.sources import Source

app = typer.Typer()

Files = Annotated[list[str], Argument(metavar="FILE...", help="Files, folders, or - for standard input.")]
Library = Annotated[
    list[str] | None,
    Option("--library", "-l", metavar="PATH", help="Learn from these records, or `none`. [default: the input]"),
]
LibraryWhere = Annotated[str | None, Option(metavar="FILTER", help="Only these records of the library.")]
Processes = Annotated[int | None, Option(metavar="N", min=1, max=256, help="[default: one for each core]")]


@app.command()
def extract(
    files: Files,
    method: options.Method = None,
    settings: options.Settings = None,
    top: options.Top = 10,
    min_score: options.MinScore = 0.0,
    present_only: options.PresentOnly = False,
    block: options.Block = None,
    vocabulary: options.Vocabulary = None,
    explain: options.Explain = False,
    model: options.ModelFile = None,
    library: Library = None,
    where: options.Where = None,
    library_where: LibraryWhere = None,
    processes: Processes = None,
    format: options.ResultsAs = None,
    output: options.Output = None,
    topics: options.TopicsFile = None,
    encoding: options.Encoding = None,
    columns: options.Columns = None,
) -> None:
    """Give each record of some files its keyphrases."""
    from keymill.api.extractor import Extractor

    saved = options.saved_model(model, method, settings, library, library_where)
    recipe = options.recipe(
        method,
        settings,
        saved,
        top=top,
        explain=explain,
        min_score=min_score,
        present_only=present_only,
        block=block,
        vocabulary=vocabulary,
    )
    chosen_format = choose_format(format, output, list(options.ResultFormat))
    summary = Summary()
    reading = {"encoding": encoding, "columns": columns, "topics": Topics(file=topics), "on_problem": summary.problem}
    data, context = _sources(files, where, library, library_where, output, reading)
    recipe.check_library(explicit=bool(saved or context))
    extractor = Extractor.of(recipe, saved or context or data)
    results = summary.results(extractor.stream(summary.records(data.records()), processes=processes or _cores()))
    write_results(_with_progress(results) if output else results, chosen_format, output)
    summary.finish()


@app.command()
def score(
    files: Files,
    methods: options.Methods = None,
    settings: options.Settings = None,
    min_score: options.MinScore = 0.0,
    present_only: options.PresentOnly = False,
    block: options.Block = None,
    vocabulary: options.Vocabulary = None,
    library: Library = None,
    where: options.Where = None,
    library_where: LibraryWhere = None,
    processes: Processes = None,
    format: options.ReportAs = None,
    output: options.Output = None,
    topics: options.TopicsFile = None,
    encoding: options.Encoding = None,
    columns: options.Columns = None,
) -> None:
    """Measure how well methods find the keywords of records that have some."""
    from keymill.api.scoring import compare
    from keymill.evaluation import CUTOFFS

    recipes = options.recipes(
        methods,
        settings,
        top=max(CUTOFFS),
        min_score=min_score,
        present_only=present_only,
        block=block,
        vocabulary=vocabulary,
    )
    chosen_format = choose_format(format, output, list(options.ReportFormat))
    summary = Summary()
    reading = {"encoding": encoding, "columns": columns, "topics": Topics(file=topics), "on_problem": summary.problem}
    data, context = _sources(files, where, library, library_where, output, reading)
    write_report(compare(recipes, data, context, processes or _cores()), chosen_format, output)
    raise typer.Exit(summary.exit_status)


@app.command()
def methods(name: Annotated[str | None, Argument(metavar="[METHOD]")] = None) -> None:
    """List the methods, or show one with its parameters."""
    from keymill.models.method import describe_parameters

    if name is None:
        rows = []
        for known in METHODS:
            kind = method_class(known)
            default = " (default)" if known == DEFAULT_METHOD else ""
            rows.append((known + default, "yes" if kind.learned else "no", kind.summary()))
        table(("method", "uses a library", "what it does"), rows)
    else:
        kind = method_class(name.lower())
        print(f"{kind.summary()}\n{kind.paper}\n")
        table(("parameter", "default", "values", "meaning"), describe_parameters(kind))


def _sources(
    files: list[str],
    where: str | None,
    library: list[str] | None,
    library_where: str | None,
    output: Path | None,
    reading: dict[str, Any],
) -> "tuple[Source, Source | None]":
    """The input, and the library unless that is the input itself."""
    from keymill.api.extractor import library_source
    from keymill.api.sources import Source

    data = Source(files, where=where, **reading)
    context = library_source(library, where=library_where, **reading) if library else None
    if context is None and library_where:
        context = data.refiltered(library_where)
    refuse_overwriting(output, data.files + (context.files if context else []))
    return data, context


def _with_progress(results: Iterable[Result]) -> Iterator[Result]:
    with progress() as bars:
        yield from bars.track(results, description="ranking")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
