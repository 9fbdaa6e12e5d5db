"""Time and memory of a topic tree over many results: python benchmarks/topics.py FILE COUNT

The file's results are repeated as papers of their own, and three phrases of each are made unique.
"""

import resource
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import keymill
from keymill import Keyphrase, Record, Result
from keymill.api.topictree import corpus_tree


def entries(results: list[Result], count: int) -> Iterator[tuple[Record, Result]]:
    for number in range(count):
        own = results[number % len(results)].keyphrases
        rare = [Keyphrase(f"w{number} {keyphrase.phrase}", 0, ()) for keyphrase in own[7:]]
        yield Record(abstract=f"Paper {number}"), Result(str(number), "", "ok", (*own[:7], *rare))


if __name__ == "__main__":
    results = keymill.extract(Path(sys.argv[1]))
    start = time.process_time()
    tree = corpus_tree(entries(results, int(sys.argv[2])))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{tree.heading}: {time.process_time() - start:.1f} CPU-seconds, {peak:.0f} MB at the peak")
