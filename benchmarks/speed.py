"""Abstracts per CPU-second of `keymill extract`, beside yake-rust in the same run.

usage: python benchmarks/speed.py LIBRARY [--method M]... [--input PATH] [--count N] [--rounds N]

keymill is timed as a whole command, start-up included: one process, JSON Lines in and out, the library cached.
yake-rust is timed on the same titles and abstracts, already in memory. The best of the rounds counts for each.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yake_rust

import keymill


def command_seconds(*arguments, home):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"KEYMILL_HOME": str(home)}
    done = subprocess.run([sys.executable, "-m", "keymill", *arguments], env=environment, capture_output=True)
    if done.returncode not in (0, 3):
        sys.exit(done.stderr.decode())
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def yake_seconds(records):
    yake = yake_rust.Yake(language="en", ngrams=3)
    texts = [f"{record.title}. {record.abstract}" for record in records]
    start = time.process_time()
    for text in texts:
        yake.get_n_best(text, n=10)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library")
    parser.add_argument("--method", action="append")
    parser.add_argument("--input", help="where the abstracts come from; by default the library")
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=2)
    given = parser.parse_args()

    with_abstract = [record for record in keymill.read(given.input or given.library) if record.abstract]
    records = with_abstract[: given.count]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = [json.dumps({"id": r.id, "title": r.title, "abstract": r.abstract}) + "\n" for r in records]
        (folder / "all.jsonl").write_text("".join(lines))
        (folder / "one.jsonl").write_text(lines[0])

        def extract(file, method):
            options = ("--method", method, "--library", given.library, "--processes", "1", "--format", "jsonl")
            return command_seconds("extract", folder / file, *options, "-o", folder / "out.jsonl", home=folder)

        methods = given.method or ["bibrank"]
        fitting = {method: extract("one.jsonl", method) for method in methods}
        rounds = [
            {"yake-rust": yake_seconds(records)} | {method: extract("all.jsonl", method) for method in methods}
            for _ in range(given.rounds)
        ]
    best = {name: min(times[name] for times in rounds) for name in rounds[0]}
    print(f"{len(records):,} abstracts")
    for name, seconds in best.items():
        fit = f"  (reading and fitting the library: {fitting[name]:.1f} s)" if name in fitting else ""
        print(f"{name:14}{len(records) / seconds:8,.0f} per CPU-second {best['yake-rust'] / seconds:5.2f}×{fit}")


if __name__ == "__main__":
    main()
