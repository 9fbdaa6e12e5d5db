"""The experiments of the two papers, and every method on the public benchmarks, as the tables of docs/results.md.

usage: python benchmarks/experiments.py DATA WORK [--bert] [--method M]...

DATA is laid out as docs/benchmarks.md says. Each method's phrases are kept in the folder WORK, so a second run only
does what is missing. Most of the time goes into embedding the full papers and training the networks,
and --bert adds half an hour to that.
"""

import argparse
import sys
from functools import cache
from pathlib import Path

import msgspec

import keymill
from keymill import papers
from keymill.models.registry import METHODS

THESIS_METHODS = ["yake", "sgrank", "textrank", "embedrank", "keybert", "bibrank", "auto"]
PAPER_SETS = ["SemEval2017", "WWW, real abstracts", "Wiki20"]
PAPER_METHODS = ["multipartiterank", "positionrank min_words=2 max_words=4 window=8", "contextualrank", "htm"]
SHORTENED = {"copyrnn": "copyrnn epochs=3"}
BERT = " encoder=google-bert/bert-base-uncased"
ENOUGH_WORDS = 40
"""Shorter texts in WWW and KDD are placeholders, such as "An abstract is not available"."""


class Bench:
    def __init__(self, data, work):
        self.work = work
        read = cache(lambda name: keymill.read(data / name))
        self.sets = {
            "computing": read("acm/test.bib"),
            "ecology": read("ecology/test.bib"),
            "Inspec": read("benchmarks/inspec-test.jsonl"),
            "SemEval2017": read("benchmarks/SemEval2017.zip"),
            "WWW": read("benchmarks/www.zip"),
            "KDD": read("benchmarks/kdd.zip"),
            "NUS": sorted(read("benchmarks/Nguyen2007.zip"), key=lambda record: int(record.id))[50:],
            "ACM": read("benchmarks/acm-krapivin-100.jsonl.gz"),
            "Wiki20": read("benchmarks/wiki20.zip"),
        }
        tested = [record for records in self.sets.values() for record in records]
        sources = {
            "computing": "acm/library",
            "ecology": "ecology/library",
            "Inspec": "benchmarks/inspec-train.jsonl.gz",
        }
        self.libraries = {name: papers.without(papers.distinct(read(path)), tested) for name, path in sources.items()}
        self.libraries["none"] = []
        for name in ("WWW", "KDD"):
            self.sets[f"{name}, real abstracts"] = [
                r for r in self.sets[name] if len(r.abstract.split()) > ENOUGH_WORDS
            ]
        self._extractor = (None, None)

    def predictions(self, name, method, library=None):
        """A file of the method's phrases. A set without a library of its own gets that of computing."""
        whole = name.partition(",")[0]
        library = library or (whole if whole in self.libraries else "computing")
        path = self.work / whole / library / f"{method.replace('/', '-')}.jsonl"
        if not path.exists():
            print(f"{method} on {whole}, library {library}", file=sys.stderr, flush=True)
            if self._extractor[0] != (method, library):
                self._extractor = (method, library), keymill.Extractor(method, library=self.libraries[library], top=15)
            lines = msgspec.json.Encoder().encode_lines(self._extractor[1].extract(self.sets[whole]))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(lines)
        return path

    def score(self, name, files):
        ids = {record.id for record in self.sets[name]}
        parts = [self.work / f"part-{number}.jsonl" for number in range(len(files))]
        for part, file in zip(parts, files, strict=True):
            lines = file.read_bytes().splitlines(keepends=True)
            part.write_bytes(b"".join(line for line in lines if msgspec.json.decode(line)["id"] in ids))
        return keymill.score(self.sets[name], predictions=parts)

    def compare(self, name, methods):
        return self.score(name, [self.predictions(name, method) for method in methods])


def table(title, columns, rows):
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|---|{'---:|' * (len(columns) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def figures(row, *metrics, gold="all"):
    return " / ".join(f"{row.metrics[gold]['macro'][metric]:.3f}" for metric in metrics)


def marked(row):
    """F1@10: bold if it is the best, and in italics if it is not significantly worse."""
    mark = "**" if row.comparison.p is None else "*" if row.comparison.p >= 0.05 else ""
    return f"{mark}{row.comparison.score:.3f}{mark}"


def every_method(bench, methods):
    for method in methods:  # One method after another, so that each is fitted to a library once.
        for name in sorted(bench.sets, key=lambda name: name in ("ecology", "Inspec")):
            bench.predictions(name, method)
    reports = {name: bench.compare(name, methods) for name in bench.sets}
    rows = [
        [f"`{method}`", *(marked(report.rows[n]) for report in reports.values())] for n, method in enumerate(methods)
    ]
    table("Every method, F1@10", ["", *reports], [["papers", *(f"{r.scored:,}" for r in reports.values())], *rows])


def thesis_table_5(bench):
    reports = [bench.compare(field, THESIS_METHODS) for field in ("computing", "ecology")]
    columns = [f"{field}, {gold}" for field in ("computing", "ecology") for gold in ("P / R / F1", "adjusted F1")]
    rows = [
        [
            f"`{method}`",
            *(
                cell
                for row in (report.rows[n] for report in reports)
                for cell in (figures(row, "P@10", "R@10", "F1@10"), figures(row, "F1@10", gold="present"))
            ),
        ]
        for n, method in enumerate(THESIS_METHODS)
    ]
    table("The thesis's table 5", ["", *columns], rows)


def thesis_table_6(bench):
    """The libraries have the same size, so that only their field and age differ."""
    by_year = {
        field: sorted((r for r in bench.libraries[field] if r.keywords and r.year), key=lambda r: (r.year, r.id))
        for field in ("computing", "ecology")
    }
    columns, cells = [], []
    for field, other in (("computing", "ecology"), ("ecology", "computing")):
        own = by_year[field]
        recent = [record for record in own if record.year >= own[-1].year - 1]
        size = min(len(recent), len(own) - len(recent))
        chosen = {
            "another field": by_year[other][-size:],
            "old years": own[:size],
            "the last two years": recent[-size:],
        }
        bench.libraries |= {f"{field}, {name}": records for name, records in chosen.items()}
        names = ["none", *(f"{field}, {name}" for name in chosen), field]
        report = bench.score(field, [bench.predictions(field, "bibrank", name) for name in names])
        columns.append(f"{field} ({size:,} papers; old: to {own[size - 1].year})")
        cells.append(["{} ({:.3f}–{:.3f})".format(marked(row), *row.comparison.interval) for row in report.rows])
    table(
        "The thesis's table 6",
        ["weights from", *columns],
        zip(["none", *chosen, "the whole library"], *cells, strict=True),
    )


def paper_tables(bench, bert):
    embedding = PAPER_METHODS[2:]
    methods = PAPER_METHODS + [method + BERT for method in embedding if bert]
    reports = [bench.compare(name, methods) for name in PAPER_SETS]
    rows = [[name, *(f"{r.keyword_classes[name]:.1f}" for r in reports)] for name in reports[0].keyword_classes]
    table("The ContextualRank paper's table 2", ["", *PAPER_SETS], rows)
    metrics = "BLEU-P", "BLEU-MRR", "F1@10"
    rows = [[f"`{method}`", *(figures(r.rows[n], *metrics) for r in reports)] for n, method in enumerate(methods)]
    variants = [f"contextualrank context=paragraph{encoder}" for encoder in ("", BERT)[: 1 + bert]]
    for method, row in zip(variants, bench.compare("Wiki20", variants).rows, strict=True):
        rows.append([f"`{method}`", "", "", figures(row, *metrics)])
    table("Its tables 3 and 4: P@15 / MRR@15 / F1@10", ["", *PAPER_SETS], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--bert", action="store_true", help="also with the paper's encoder; it needs torch")
    parser.add_argument("--method", action="append", help="for the table of every method; by default all")
    given = parser.parse_args()

    bench = Bench(given.data, given.work)
    every_method(bench, given.method or [SHORTENED.get(name, name) for name in METHODS])
    thesis_table_5(bench)
    thesis_table_6(bench)
    paper_tables(bench, given.bert)


if __name__ == "__main__":
    main()
