"""How long `keymill evaluate` takes over stored results, with one worker of two processes.

usage: python benchmarks/evaluation.py LIBRARY [--count N] [--method M] [--rounds N]

It starts and stops the stack of KEYMILL_HOME, so give it a home of its own. The records are made up from the
library's, as in library_size.py. They stay in that home, as made.jsonl and the collection "made", for the next run.
A first evaluation ranks them, and is not timed. CPU time is that of the command and of all servers and workers.
"""

import argparse
import subprocess
import sys
import time
from itertools import islice

import msgspec
import psutil
from library_size import enlarged
from msgspec.structs import replace

import keymill
from keymill import settings


def run(*arguments):
    subprocess.run([sys.executable, "-m", "keymill", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def make_records(library, count, path):
    real = [record for record in keymill.read(library) if record.abstract and record.keywords]
    with path.open("wb") as stream:
        for number, record in enumerate(islice(enlarged(real, count // len(real) + 1), count)):
            made = replace(record, id=f"m{number}", source="", line=0, fields={})
            stream.write(msgspec.json.encode(made) + b"\n")


def cpu_seconds(strangers):
    """Of this process and the stack's, each with its ended children."""
    stack = [
        process
        for process in psutil.process_iter(["cmdline"])
        if process.pid not in strangers and str(settings.home()) in started_with(process)
    ]
    family = {psutil.Process(), *stack, *(child for process in stack for child in process.children(recursive=True))}
    return sum(sum(process.cpu_times()[:4]) for process in family)


def started_with(process):
    try:
        return " ".join([*process.cmdline(), process.environ().get("KEYMILL_HOME", "")])
    except psutil.Error:
        return ""


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library")
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--method", default="firstphrases")
    parser.add_argument("--rounds", type=int, default=2)
    given = parser.parse_args()

    run("down")
    strangers = set(psutil.pids())
    run("up", "--workers", 1, "--processes", 2)
    try:
        if not (path := settings.home() / "made.jsonl").exists():
            make_records(given.library, given.count, path)
            run("ingest", path, "--collection", "made")
        run("evaluate", "made", "--method", given.method)
        for _ in range(given.rounds):
            cpu, start = cpu_seconds(strangers), time.monotonic()
            run("evaluate", "made", "--method", given.method)
            print(f"{time.monotonic() - start:.1f} s, {cpu_seconds(strangers) - cpu:.1f} CPU-seconds", flush=True)
    finally:
        run("down")


if __name__ == "__main__":
    main()
