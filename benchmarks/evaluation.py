"""How long `keymill evaluate` takes over stored results, with one worker of two processes.

usage: python benchmarks/evaluation.py LIBRARY [--count N] [--method M] [--rounds N]

It starts and stops the stack of KEYMILL_HOME, so give it a home of its own. The records are made up from the
library's, as in made.py. They stay in that home, as made.bib and the collection "made", for the next run.
A first evaluation ranks them, and is not timed. CPU time is that of the command and of all servers and workers.
"""

import argparse

import made
from meter import run, stack

from keymill import settings


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library")
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--method", default="firstphrases")
    parser.add_argument("--rounds", type=int, default=2)
    given = parser.parse_args()

    with stack() as measure:
        if not (path := settings.home() / "made.bib").exists():
            made.write_bibtex(made.made_records(made.real_records(given.library), given.count), path)
            run("ingest", path, "--collection", "made")
        run("evaluate", "made", "--method", given.method)
        for _ in range(given.rounds):
            with measure() as used:
                run("evaluate", "made", "--method", given.method)
            print(f"{used.wall:.1f} s, {used.cpu:.1f} CPU-seconds", flush=True)


if __name__ == "__main__":
    main()
