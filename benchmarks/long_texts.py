"""CPU time for a word of a full paper, beside that for a word of an abstract.

usage: python benchmarks/long_texts.py ABSTRACTS PAPERS METHOD...

Each set is its own library. Fitting is not timed, and the better of two rounds counts.
"""

import argparse
import time

import keymill


def microseconds_per_word(method, records):
    extractor, rounds = keymill.Extractor(method, library=records), []
    for _ in range(2):
        start = time.process_time()
        extractor.extract(records)
        rounds.append(time.process_time() - start)
    return 1e6 * min(rounds) / sum(len(f"{r.title} {r.abstract} {r.text}".split()) for r in records)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("abstracts")
    parser.add_argument("papers")
    parser.add_argument("methods", nargs="+")
    given = parser.parse_args()

    abstracts, papers = keymill.read(given.abstracts), keymill.read(given.papers)
    print(f"{'µs a word':18}abstracts   papers")
    for method in given.methods:
        short, long = (microseconds_per_word(method, records) for records in (abstracts, papers))
        print(f"{method:18}{short:9.2f}{long:9.2f}{long / short:7.2f}×", flush=True)


if __name__ == "__main__":
    main()
