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
from keymill.formats.tables import count as count
from keymill.formats.tables import printable as printable
from keymill.formats.tables import text_table, write_csv
from keymill.records import Record, Result
from keymill.storage import replacing

if TYPE_CHECKING:
    from rich.progress import Progress

    from keymill.evaluation.report import Report

EXCEL_MARK = "\ufeff"
"""Without it, Excel takes UTF-8 for the system's old code page."""
_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json", ".csv": "csv", ".txt": "table"}
_SUFFIXES |= {f".{name}": name for name in ("graphml", "png", "svg", "pdf")}
_SUFFIXES |= {".tex": "latex", ".html": "html", ".htm": "html"}
_BIBLIOGRAPHIES = {".bib": "bibtex", ".bibtex": "bibtex", ".ris": "ris"}
_EARLIER_OUTPUT = re.compile(
    rb"(\xef\xbb\xbf)?id,title,status,keyphrases,message\r?\n"
    rb'|\{"id":".*","status":"[a-z-]+","keyphrases":\[|keymill model\n|\{\n  "papers": \d+,\n  "covered"'
    rb'|method,P@\d|\{\n  "data": ".*",\n  "library": |% keymill report'
    rb'|<!doctype html>\n(.*\n){3}<meta name="generator" content="keymill report">'
)
_EARLIER_PDF = b"/Creator (keymill topics)"


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], *, right: Sequence[str] = (), file: TextIO | None = None
) -> None:
    """Print a table to standard output. The columns named in `right` are aligned to the right."""
    from rich.console import Console

    stream = file or sys.stdout
    Console(file=stream, width=None if stream.isatty() else 200).print(text_table(columns, rows, right))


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
def as_text(stream: BinaryIO) -> Iterator[TextIO]:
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
        with as_text(stream) as text:
            if format == "csv":
                if output and str(output) != "-":
                    text.write(EXCEL_MARK)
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


def write_report(report: "Report", format: str | None, output: Path | None, by: Sequence[str] = ()) -> None:
    from keymill.evaluation import views

    text = views.render(report, choose_format(format, output, views.FORMATS), by)
    with destination(output) as stream:
        stream.write(text.encode(errors="replace"))
