"""What a library costs `auto`: CPU time and memory to fit it, and time per record as it grows.

usage: python benchmarks/library_size.py LIBRARY RECORDS [--times N]

The larger library is made up: each added paper has the title, authors and keywords of one real paper, and an
abstract that joins its first half to the second half of another's.
"""

import argparse
import random
import resource
import time

from msgspec.structs import replace

import keymill


def enlarged(library, times):
    dice = random.Random(0)
    yield from library
    for copy in range(1, times):
        for record in library:
            own, other = record.abstract.split(), dice.choice(library).abstract.split()
            abstract = " ".join([*own[: len(own) // 2], *other[len(other) // 2 :]])
            yield replace(record, title=f"{record.title} {copy}", abstract=abstract, doi="")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library")
    parser.add_argument("records")
    parser.add_argument("--times", type=int, default=10)
    given = parser.parse_args()

    library, records = keymill.read(given.library), keymill.read(given.records)
    for times in (1, given.times):
        start = time.process_time()
        extractor = keymill.Extractor("auto", library=list(enlarged(library, times)))
        fitting = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        extractor.extract(records)  # The first round also loads the model and learns the records' words.
        start = time.process_time()
        extractor.extract(records)
        each = (time.process_time() - start) / len(records) * 1000
        print(f"{times * len(library):9,} records: fit {fitting:.0f} s, peak {peak:.2f} GB, {each:.2f} ms a record")


if __name__ == "__main__":
    main()
