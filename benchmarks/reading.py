"""Time reading BibTeX into clean records, beside bibtexparser's parsing alone.

    python benchmarks/reading.py PATH...

Each path, a file or a folder, gives one row. Both sides start from unpacked files in memory. keymill's time
includes finding the encoding, and cleaning; bibtexparser gets decoded text, and only resolves macros.
"""

import argparse
import logging
import time
from collections.abc import Callable
from pathlib import Path

import bibtexparser

from keymill import formats
from keymill.errors import KeymillError
from keymill.formats import files


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(path: Path, repeats: int) -> tuple[int, float, float]:
    """The number of entries, and the best CPU times of keymill and bibtexparser, which take turns."""
    contents = [files.unpack(formats.load(file)) for file in formats.find_files([path])]
    texts = [files.decode(data) for data in contents]
    counts = []

    def ours() -> None:
        counts.append(sum(len(list(formats.parse("input.bib", data))) for data in contents))

    def theirs() -> None:
        for text in texts:
            bibtexparser.parse_string(text)

    times = [(cpu_seconds(ours), cpu_seconds(theirs)) for _ in range(repeats)]
    return counts[0], min(pair[0] for pair in times), min(pair[1] for pair in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)
    print(f"Entries per CPU-second, best of {arguments.repeats}; bibtexparser {bibtexparser.__version__}")
    print(f"{'entries':>8} {'keymill':>8} {'bibtexparser':>13} {'ratio':>6}  input")
    for path in arguments.paths:
        try:
            count, ours, theirs = measure(path, max(arguments.repeats, 1))
        except KeymillError as error:
            raise SystemExit(str(error)) from None
        print(f"{count:8,} {count / ours:8,.0f} {count / theirs:13,.0f} {theirs / ours:5.1f}x  {path}")


if __name__ == "__main__":
    main()
