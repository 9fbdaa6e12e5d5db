"""What a library costs `auto`: CPU time and memory to fit it, and time per record as it grows.

usage: python benchmarks/library_size.py LIBRARY RECORDS [--times N]

The larger library adds made-up papers to the real ones (see made.py).
"""

import argparse
import resource
import time

from made import made_records

import keymill


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library")
    parser.add_argument("records")
    parser.add_argument("--times", type=int, default=10)
    given = parser.parse_args()

    library, records = keymill.read(given.library), keymill.read(given.records)
    for times in (1, given.times):
        start = time.process_time()
        extractor = keymill.Extractor("auto", library=[*library, *made_records(library, (times - 1) * len(library))])
        fitting = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        extractor.extract(records)  # The first round also loads the model and learns the records' words.
        start = time.process_time()
        extractor.extract(records)
        each = (time.process_time() - start) / len(records) * 1000
        print(f"{times * len(library):9,} records: fit {fitting:.0f} s, peak {peak:.2f} GB, {each:.2f} ms a record")


if __name__ == "__main__":
    main()
