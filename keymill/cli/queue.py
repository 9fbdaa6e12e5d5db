"""The commands that work on collections and jobs."""

from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer
from typer import Argument, Option

from keymill.cli import options, watching, writing
from keymill.cli.files import tell
from keymill.cli.output import choose_format, refuse_overwriting, say, table, write_report, write_results
from keymill.cli.summary import Summary, wrote
from keymill.errors import UsageError
from keymill.records import Result

if TYPE_CHECKING:
    from keymill.workers.client import Client

app = typer.Typer()


class ListFormat(StrEnum):
    table = "table"
    json = "json"


JobId = Annotated[int, Argument(metavar="JOB", help="The job's id.")]
Selection = Annotated[
    list[str], Argument(metavar="SELECTION", help="As in: acm year:2019..2020 venue:sigir topic:compsci file:toms.bib")
]
Library = Annotated[
    list[str] | None,
    Option(metavar="SELECTION", help="The records to learn from, or none. Repeatable. [default: the input]"),
]
ListAs = Annotated[ListFormat, Option("--format", "-f", case_sensitive=False)]

_RECENT_JOBS = 30


@app.command()
def ingest(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders, or - for standard input.")],
    collection: Annotated[str, Option("--collection", "-c", metavar="NAME", help="Made if it is new.")],
    topic: options.Topic = "",
    topics: options.TopicsFile = None,
    encoding: options.Encoding = None,
    columns: options.Columns = None,
    detach: options.Detach = False,
) -> None:
    """Queue the reading of bibliographies into a collection."""
    client = _client()
    job = client.ingest(paths, collection, topic=topic, topics=topics, encoding=encoding, columns=columns)
    print(job.id, flush=True)
    raise typer.Exit(watching.detach(client, job) if detach else watching.follow(client, job).exit_status)


@app.command()
def submit(
    selection: Selection,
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
    detach: options.Detach = False,
) -> None:
    """Queue the extraction of keyphrases for stored records."""
    saved = options.saved_model(model, method, settings, library)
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
    client = _client()
    job = client.submit(_joined(selection), recipe, library=saved or library)
    print(job.id, flush=True)
    raise typer.Exit(watching.detach(client, job) if detach else watching.follow(client, job).exit_status)


@app.command()
def evaluate(
    selection: Selection,
    methods: options.Methods = None,
    settings: options.Settings = None,
    predictions: options.Predictions = None,
    k: options.Ks = None,
    top: options.ScoredTop = None,
    match: options.Match = "stemmed",
    gold: options.Gold = "all",
    average: options.Average = "macro",
    metric: options.Metric = None,
    by: options.By = None,
    min_score: options.MinScore = 0.0,
    present_only: options.PresentOnly = False,
    block: options.Block = None,
    vocabulary: options.Vocabulary = None,
    library: Library = None,
    format: options.ReportAs = None,
    output: options.Output = None,
    detach: options.Detach = False,
) -> None:
    """Score methods on stored records, against their authors' keywords."""
    if detach and (format or output or by):
        raise UsageError("--detach writes no report; give --format, --output and --by to `keymill results` later")
    choose_format(format, output, list(options.ReportFormat))
    refuse_overwriting(output, [*(predictions or ()), block, vocabulary])
    dimensions = options.dimensions(by)
    client = _client()
    job = client.evaluate(
        _joined(selection),
        methods or (),
        options.parameters(settings),
        library=library,
        predictions=predictions or (),
        k=options.ks(k),
        top=top,
        match=match,
        gold=gold,
        average=average,
        metric=metric,
        on_stray=tell,
        min_score=min_score,
        present_only=present_only,
        block=block,
        vocabulary=vocabulary,
    )
    if detach:
        print(job.id, flush=True)
        raise typer.Exit(watching.detach(client, job))
    job = watching.follow(client, job)
    if job.state == "done":
        write_report(client.report(job), format, output, dimensions)
    raise typer.Exit(job.exit_status)


@app.command()
def results(
    job_id: JobId,
    format: Annotated[
        str | None,
        Option(
            "--format",
            "-f",
            metavar="FORMAT",
            help=f"Keyphrases: {'|'.join(options.ResultFormat)}. Scores: {'|'.join(options.ReportFormat)}.",
        ),
    ] = None,
    output: options.Output = None,
    top: Annotated[
        int | None, Option("--top", "-n", metavar="N", min=1, help="At most so many of the job's phrases.")
    ] = None,
    min_score: options.WrittenMinScore = None,
    also: writing.Also = None,
    redo: writing.Redo = False,
    dry_run: writing.DryRun = False,
    by: options.By = None,
) -> None:
    """Print the keyphrases of an extraction or the scores of an evaluation, or save a fit's model."""
    client = _client()
    job = client.job(job_id)
    if job.kind != "extract":
        writing.refuse_options(also, redo, dry_run)
    if by and job.kind != "evaluate":
        raise UsageError(f"--by breaks scores down, and the {job.kind} job {job.id} has none; leave it out")
    if job.kind == "fit":
        if not output:
            raise UsageError(f"job {job.id} made a model; name a file for it with --output")
        refuse_overwriting(output)
        client.model(job).save(output)
        return
    choices = list(options.ReportFormat if job.kind == "evaluate" else options.ResultFormat)
    if format and (format := format.lower()) not in choices:
        raise UsageError(f"job {job.id} cannot be written as {format}; choose from {', '.join(choices)}")
    if job.kind == "evaluate":
        write_report(client.report(job), format, output, options.dimensions(by))
        watching.name_problems(client, job)
        raise typer.Exit(job.exit_status)
    summary = Summary()
    if (format := choose_format(format, output, choices)) in writing.FORMATS:
        outcome = client.add_keywords(
            job,
            writing.file_of(output),
            format=format,
            top=top,
            min_score=min_score,
            also=also or (),
            redo=redo,
            dry_run=dry_run,
        )
        writing.report(outcome, output, dry_run, summary)
    else:
        writing.refuse_options(also, redo, dry_run)
        write_results(_trimmed(summary.entries(client.entries(job)), top, min_score), format, output)
        summary.finish(wrote(output))


@app.command()
def jobs(
    job_id: Annotated[int | None, Argument(metavar="[JOB]", help="Show this job in full.")] = None,
    format: ListAs = ListFormat.table,
    everything: Annotated[bool, Option("--all", help=f"A table of all, not the last {_RECENT_JOBS}.")] = False,
) -> None:
    """List jobs, or show one with the entries that it could not read or rank."""
    client = _client()
    if job_id is None:
        found = client.jobs(None if everything or format == "json" else _RECENT_JOBS)
        if format == "json":
            _print_json(found)
        elif found:
            rows = [(j.id, j.kind, j.state, watching.share(j), watching.duration(j), j.title) for j in found]
            table(("job", "kind", "state", "done", "time", "what"), rows, right=("job", "done", "time"))
        else:
            say("There is no job yet; `keymill ingest` starts one.")
    elif format == "json":
        _print_json({**msgspec.structs.asdict(client.job(job_id)), "problems": client.problems(job_id)})
    else:
        watching.describe(client, client.job(job_id))


@app.command()
def wait(job_id: JobId) -> None:
    """Follow a job to its end, and exit as it did."""
    client = _client()
    raise typer.Exit(watching.follow(client, client.job(job_id)).exit_status)


@app.command()
def cancel(job_id: JobId) -> None:
    """Stop a job. What it has finished is kept."""
    job = _client().cancel(job_id)
    say(f"Job {job.id} is cancelled at {watching.share(job)}; `keymill retry {job.id}` resumes it.")


@app.command()
def retry(job_id: JobId, detach: options.Detach = False) -> None:
    """Do what a cancelled or failed job left undone."""
    client = _client()
    job = client.retry(job_id)
    print(job.id, flush=True)
    raise typer.Exit(watching.detach(client, job) if detach else watching.follow(client, job).exit_status)


@app.command()
def collections(format: ListAs = ListFormat.table) -> None:
    """List the collections, and what they hold."""
    found = _client().collections()
    if format == "json":
        _print_json(found)
    elif found:
        numbers = ("files", "entries", "papers", "with abstract", "with keywords")
        rows = [
            (
                c.name,
                *(f"{n:,}" for n in (c.files, c.entries, c.papers, c.with_abstract, c.with_keywords)),
                f"{c.first_year}..{c.last_year}" if c.first_year else "",
                ", ".join(c.topics),
            )
            for c in found
        ]
        table(("collection", *numbers, "years", "topics"), rows, right=numbers)
    else:
        say("There is no collection yet; `keymill ingest PATH --collection NAME` makes one.")


def _trimmed(found: Iterator[Result], top: int | None, min_score: float | None) -> Iterator[Result]:
    for result in found:
        kept = tuple(phrase for phrase in result.keyphrases if min_score is None or phrase.score >= min_score)
        yield msgspec.structs.replace(result, keyphrases=kept[:top])


def _client() -> "Client":
    from keymill.workers.client import Client

    return Client()


def _joined(terms: list[str]) -> str:
    """One argument is a whole selection. Among several, put back the quotes that the shell took off."""
    if len(terms) == 1:
        return terms[0]
    parts = [term.partition(":") for term in terms]
    return " ".join(
        f'{name}:"{value}"' if name.isalpha() and " " in value and not {":", '"'} & set(value) else name + colon + value
        for name, colon, value in parts
    )


def _print_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value)).decode())
