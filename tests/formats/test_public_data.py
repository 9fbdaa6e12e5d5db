"""Real files, which are not part of the project. These tests are skipped without them."""

import csv
import json

import pytest

from keymill.formats import read
from keymill.records import Record, plain_words


def count(path):
    items = list(read([path]))
    assert [item for item in items if not isinstance(item, Record)] == []
    return len(items)


@pytest.mark.parametrize(("name", "entries"), [("acm/library", 31754), ("ecology/library", 10483), ("tug", 12588)])
def test_libraries_are_read_whole(shared_data, name, entries):
    assert count(shared_data / name) == entries


def test_exports_are_read_whole(shared_data):
    rows = csv.DictReader((shared_data / "exports.tsv").read_text().splitlines(), delimiter="\t")
    expected = {row["file"]: int(row["records"]) for row in rows}
    assert expected
    assert {name: count(shared_data / "exports" / name) for name in expected} == expected


@pytest.mark.parametrize(("name", "documents"), [("SemEval2017", 493), ("kdd", 755), ("wiki20", 20)])
def test_each_document_of_a_benchmark_has_its_keywords(shared_data, name, documents):
    assert [bool(record.keywords) for record in read([shared_data / f"benchmarks/{name}.zip"])] == [True] * documents


@pytest.mark.parametrize("name", ["acm", "ecology"])
def test_keywords_agree_with_the_gold(shared_data, name):
    def words(keywords):
        return {tuple(plain_words(keyword)) for keyword in keywords}

    lines = map(json.loads, (shared_data / name / "gold.jsonl").read_bytes().splitlines())
    gold = {line["id"]: words(line["keywords"]) for line in lines}
    assert {record.id: words(record.keywords) for record in read([shared_data / name / "test.bib"])} == gold
