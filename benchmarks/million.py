"""Time and memory of the queue on one large BibTeX file, with one worker of two processes.

usage: python benchmarks/million.py DATA [--count N] [--auto] [--compare] [--only-ingest]

The records are made up by recombining DATA/acm/library and DATA/ecology/library (see made.py). It starts and stops
the stack of KEYMILL_HOME, which must be new; allow 10 GB there and in TMPDIR for each million records.
Times are those of whole commands; CPU time includes the servers and workers.
"""

import argparse
import logging
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path

import made
import meter
from meter import run

import keymill
from keymill import settings

_RANKED_BY_AUTO, _COMPARED = 2000, 100_000


class Steps:
    def __init__(self, measure):
        self.measure = measure
        print(f"{'step':22} {'records':>9} {'wall s':>7} {'wall µs':>8} {'CPU µs':>7}  peak RSS of each process, MB")

    def __call__(self, name, records, *arguments):
        with self.measure() as used:
            printed = run(*arguments)
        peaks = "; ".join(
            f"{role} " + " ".join(f"{rss / 1e6:.0f}" for (its, _), rss in sorted(used.peaks.items()) if its == role)
            for role in ("command", "stack")
        )
        each = f"{used.wall / records * 1e6:8.0f} {used.cpu / records * 1e6:7.0f}"
        print(f"{name:22} {records:9,} {used.wall:7.1f} {each}  {peaks}", flush=True)
        self.wall = used.wall
        return printed


def pipeline(step, folder, count):
    step("fit bibrank", count, "fit", "--collection", "made", "--method", "bibrank")
    job = step("bibrank", count, "submit", "made", "--method", "bibrank", "--top", 15)
    step("evaluate", count, "evaluate", "made", "--method", "bibrank", "--top", 15)
    for format in ("jsonl", "csv"):
        step(f"export {format}", count, "results", job, "--output", folder / f"results.{format}")


def auto(step, folder, real, count):
    made.write_bibtex(islice(made.made_records(real, count + _RANKED_BY_AUTO), count, None), folder / "new.bib")
    run("ingest", folder / "new.bib", "--collection", "new")
    step("fit auto", count, "fit", "--collection", "made", "--method", "auto")
    step("auto", _RANKED_BY_AUTO, "submit", "new", "--library", "made")


def small_jobs_during(*arguments):
    """Time 10-record `auto` jobs, submitted one after another during a command."""
    large, times = subprocess.Popen(meter.command(*arguments), stdout=subprocess.DEVNULL), []
    with keymill.Client() as client:
        while large.poll() is None:
            start = time.monotonic()
            assert client.wait(client.submit("ten")).state == "done"
            times.append(f"{time.monotonic() - start:.1f}")
            time.sleep(2)
    assert large.returncode == 0
    print(f"Seconds for each job of 10 records during `keymill {arguments[0]}`:", *times, flush=True)


def compare_ingestion(step, folder, real, count):
    import bibtexparser

    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)
    made.write_bibtex(made.made_records(real, count), path := folder / "compared.bib")
    step("ingest", count, "ingest", path, "--collection", "compared")
    text, start = path.read_text(encoding="utf-8"), time.process_time()
    bibtexparser.parse_string(text)
    theirs = time.process_time() - start
    print(
        f"bibtexparser {bibtexparser.__version__}: {theirs:.1f} CPU s; ingestion is {theirs / step.wall:.2f}x as fast"
    )
    made.write_bibtex(made.made_records(real, 9), folder / "ten.bib")  # The volume is the tenth.
    run("ingest", folder / "ten.bib", "--collection", "ten")
    step("first auto job, alone", 10, "submit", "ten")
    small_jobs_during("ingest", path, "--collection", "again")


def compare_auto(step, folder, count):
    """Each side fits `auto` to the records, and ranks them."""
    step("auto on files", count, "extract", folder / "compared.bib", "--processes", 2, "-o", folder / "files.jsonl")
    on_files = step.wall
    step("auto in the queue", count, "submit", "compared")
    print(f"the queue runs at {on_files / step.wall:.0%} of the speed of `keymill extract --processes 2`")
    small_jobs_during("submit", "compared")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, help=f"default: 1,000,000, or {_COMPARED:,} with --compare")
    parser.add_argument("--auto", action="store_true", help=f"then fit auto, and rank {_RANKED_BY_AUTO:,} more records")
    parser.add_argument("--compare", action="store_true", help="only compare with bibtexparser and `keymill extract`")
    parser.add_argument("--only-ingest", action="store_true", help="leave out the steps after ingestion")
    given = parser.parse_args()
    if settings.home().exists() and any(settings.home().iterdir()):
        parser.error(f"{settings.home()} is in use; set KEYMILL_HOME to a new folder")

    count = given.count or (_COMPARED if given.compare else 1_000_000)
    real = made.real_records(given.data / "acm/library", given.data / "ecology/library")
    print(f"{count:,} records, made up by recombining {len(real):,} real ones")
    with tempfile.TemporaryDirectory() as name, meter.stack() as measure:
        folder, step = Path(name), Steps(measure)
        if given.compare:
            compare_ingestion(step, folder, real, count)
            if not given.only_ingest:
                compare_auto(step, folder, count)
            return
        made.write_bibtex(made.made_records(real, count), path := folder / "made.bib")
        step(f"ingest {path.stat().st_size / 1e6:,.0f} MB", count, "ingest", path, "--collection", "made")
        if not given.only_ingest:
            pipeline(step, folder, count)
        if given.auto:
            auto(step, folder, real, count)


if __name__ == "__main__":
    main()
