"""How long each page of a large collection takes, against the queue that `keymill up` has started.

python benchmarks/pages.py LINK --make FILE...   # 100,000 records made from these files, ranked by firstphrases
python benchmarks/pages.py LINK --job ID         # a finished extraction that is stored already
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import httpx
from made import made_records, real_records, write_bibtex

from keymill import Client

REPEATS = 5


def make(client, paths, total):
    with tempfile.TemporaryDirectory() as folder:
        write_bibtex(made_records(real_records(*paths), total), path := Path(folder) / "made.bib")
        client.wait(client.ingest(path, "made"))
    return client.wait(client.submit("made", "firstphrases")).id


def addresses(client, job, index):
    last = client.review.sheet(job, 1).total
    (phrase,) = client.browse.subjects(index, "phrase", 0, 1)
    yield from ("/", "/upload", "/collections", f"/collections/{client.browse.collection_of(job)}", "/jobs")
    yield from (
        f"/jobs/{job}{rest}" for rest in ("", "/review/1", f"/review/{last}", "/review/1/next-without-keywords")
    )
    rests = "", "?page=1000", "?search=zzz", "/phrase/1", f"/phrase/1?page={phrase.papers // 25 or 1}", "/topic/1"
    yield from (f"/explore/{index}{rest}" for rest in rests)


def measure(name, request):
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        request().raise_for_status()
        times.append(1000 * (time.perf_counter() - start))
    print(f"{name:48} median {statistics.median(times):5.0f} ms, slowest {max(times):5.0f} ms")
    return max(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("link", help="the link that `keymill up` prints")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--make", nargs="+", metavar="FILE")
    source.add_argument("--job", type=int)
    parser.add_argument("--records", type=int, default=100_000)
    given = parser.parse_args()
    server = given.link.partition("/login")[0]
    with Client() as client, httpx.Client(base_url=server, follow_redirects=True, timeout=60, trust_env=False) as http:
        job = given.job or make(client, given.make, given.records)
        index = client.wait(client.explore(job))
        print(f"exploring {index.total:,} papers took {(index.finished - index.started).total_seconds():.0f} s")
        http.get(given.link).raise_for_status()
        times = [measure(path, lambda path=path: http.get(path)) for path in addresses(client, job, index.id)]
        form = {"data": {"phrase": "no such phrase", "verdict": "open"}, "headers": {"Origin": server}}
        times.append(measure("a decision", lambda: http.post(f"/jobs/{job}/review/1", **form)))
    print(f"slowest of all: {max(times):.0f} ms")


if __name__ == "__main__":
    main()
