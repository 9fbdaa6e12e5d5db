"""What commands print. Data goes to standard output or a file, and everything else to standard error."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TextIO

import msgspec

from keymill import formats
from keymill.errors import InputError, UsageError
from keymill.formats.tables import write_csv
from keymill.records import Record, Result
from keymill.storage import replacing

if TYPE_CHECKING:
    from rich.progress import Progress

    from keymill.evaluation import Report

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json", ".csv": "csv", ".txt": "table"}
_SUFFIXES |= {f".{name}": name for name in ("graphml", "png", "svg", "pdf")}
_BIBLIOGRAPHIES = {".bib": "bibtex", ".bibtex": "bibtex", ".ris": "ris"}
_EARLIER_OUTPUT = re.compile(
    rb"(\xef\xbb\xbf)?id,title,status,keyphrases,message\r?\n"
    rb'|\{"id":".*","status":"[a-z-]+","keyphrases":\[|keymill model\n|\{\n  "papers": \d+,\n  "covered"'
)
_EARLIER_PDF = b"/Creator (keymill topics)"


def printable(text: str) -> str:
    """The text without the codes that would steer a terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], *, right: Sequence[str] = (), file: TextIO | None = None
) -> None:
    """Print a table to standard output. The columns named in `right` are aligned to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in columns:
        grid.add_column(name, justify="right" if name in right else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(str(cell))) for cell in row))
    stream = file or sys.stdout
    Console(file=stream, width=None if stream.isatty() else 200).print(grid)


def progress() -> "Progress":
    """Progress bars with rate and time left, shown only on a terminal."""
    from rich import progress as bars
    from rich.console import Console
    from rich.text import Text

    class RateColumn(bars.ProgressColumn):
        def render(self, task: bars.Task) -> Text:
            return Text(f"{task.speed:,.0f}/s" if task.speed else "", style="progress.data.speed")

    return bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        RateColumn(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )


def refuse_overwriting(output: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """For an output that is no bibliography: it never replaces one, nor an input."""
    if output is None:
        return
    if _format_named(output) in ("bibtex", "ris"):
        raise UsageError(f"{output}: by its name this is a bibliography, which this output is not; name another file")
    if output.is_file() and any(path and path.is_file() and output.samefile(path) for path in inputs):
        raise UsageError(f"{output} is also an input, and would be lost; name another --output")
    if output.is_file() and _holds_papers(output):
        raise UsageError(f"{output} holds records that would be lost; name another --output, or remove the file first")


def _holds_papers(path: Path) -> bool:
    """Whether a file is a bibliography, and neither an earlier output nor some notes."""
    with suppress(OSError), path.open("rb") as stream:
        start = stream.read(1 << 12)
        if _EARLIER_OUTPUT.match(start) or (start.startswith(b"%PDF") and _EARLIER_PDF in stream.read()):
            return False
    is_text = path.suffix.lower() in ("", ".txt", ".text")
    return any(
        isinstance(item, Record) and (item.authors or item.year or item.keywords or not is_text)
        for item in islice(formats.read([path]), 100)
    )


def _format_named(output: Path) -> str | None:
    name = output.name.lower()
    return _BIBLIOGRAPHIES.get(Path(name.removesuffix(".gz")).suffix) or _SUFFIXES.get(Path(name).suffix)


def choose_format(format: str | None, output: Path | None, choices: Sequence[str]) -> str:
    """The format that was asked for, or that the output's name says."""
    chosen = format or (_format_named(output) if output and str(output) != "-" else "table")
    if chosen not in choices:
        raise UsageError(f"{output}: say what to write there, with --format {'|'.join(choices)}")
    if chosen not in _BIBLIOGRAPHIES.values():
        refuse_overwriting(output)
    return str(chosen)


@contextmanager
def destination(output: Path | None) -> Iterator[BinaryIO]:
    if output is None or str(output) == "-":
        try:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python would try the write again as it exits.
            if isinstance(error, BrokenPipeError):
                sys.exit(141)
            raise InputError(f"standard output cannot be written: {error.strerror}") from None
    else:
        with replacing(output) as stream:
            yield stream


@contextmanager
def _as_text(stream: BinaryIO) -> Iterator[TextIO]:
    text = io.TextIOWrapper(stream, encoding="utf-8", errors="replace", newline="")
    try:
        yield text
    finally:
        text.detach()


def write_results(results: Iterable[Result], format: str | None, output: Path | None) -> None:
    format = choose_format(format, output, ("table", "jsonl", "csv"))
    with destination(output) as stream:
        if format == "jsonl":
            stream.writelines(_encoder().encode(result) + b"\n" for result in results)
            return
        with _as_text(stream) as text:
            if format == "csv":
                if output and str(output) != "-":
                    text.write("\ufeff")  # Without it, Excel takes UTF-8 for the system's old code page.
                rows = (
                    (r.id, r.title, r.status, "; ".join(k.phrase for k in r.keyphrases), r.message) for r in results
                )
                write_csv(text, ("id", "title", "status", "keyphrases", "message"), rows)
            else:
                text.writelines(map(_listing, results))


@cache
def _encoder() -> msgspec.json.Encoder:
    return msgspec.json.Encoder()


def _listing(result: Result) -> str:
    lines = [f"{result.id}  {result.title}".strip() + ("" if result.status == "ok" else f"  ({result.status})")]
    for keyphrase in result.keyphrases:
        lines.append(f"  {keyphrase.score:6.3f}  {keyphrase.phrase}")
        lines += [f"            {fact}" for fact in keyphrase.evidence]
        lines += [f"            see: {paper}" for paper in keyphrase.papers]
    lines += [f"  {result.message}"] if result.message else []
    return printable("\n".join(lines)) + "\n\n"


def write_report(report: "Report", format: str | None, output: Path | None) -> None:
    format = choose_format(format, output, ("table", "json", "csv"))
    columns = ["method", *(f"{name}@{s.k}" for s in report.rows[0].scores for name in ("P", "R", "F1"))]
    rows = [
        [row.label, *(f"{value:.4f}" for s in row.scores for value in (s.precision, s.recall, s.f1))]
        for row in report.rows
    ]
    with destination(output) as stream, _as_text(stream) as text:
        if format == "json":
            print(msgspec.json.format(msgspec.json.encode(report)).decode(), file=text)
        elif format == "csv":
            write_csv(text, columns, rows)
        else:
            shown = [
                (row[0] if k == 0 else "", s.k, *row[1 + 3 * k : 4 + 3 * k])
                for row in rows
                for k, s in enumerate(report.rows[0].scores)
            ]
            table(
                ("method", "k", "precision", "recall", "F1"), shown, right=("k", "precision", "recall", "F1"), file=text
            )
            print("", *map(printable, _notes(report)), sep="\n", file=text)


def _notes(report: "Report") -> Iterator[str]:
    unscored = f"; {report.without_gold:,} more without keywords" if report.without_gold else ""
    yield f"Data: {report.data} ({count(report.scored, 'record')} scored{unscored})."
    if report.library is None:
        yield "Library: the data itself, leave-one-out."
    elif report.library == "none":
        yield "Library: none."
    else:
        yield f"Library: {report.library} ({count(report.removed_from_library, 'evaluated record')} taken out)."
    for row in report.rows:
        if row.failed:
            yield f"{row.label} failed on {count(row.failed, 'record')}, counted as zero."
        if row.trained_on:
            yield f"{row.label} was trained on {row.trained_on:,} of these records, so its scores are too high."
    yield f"{report.protocol} keymill {report.version}."
