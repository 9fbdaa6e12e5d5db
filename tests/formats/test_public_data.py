"""Real files, which are not part of the project. These tests are skipped without them."""

import csv
import json
from pathlib import Path

import pytest

from keymill.formats import read
from keymill.records import Record, plain_words

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the public data is absent")


def count(path):
    items = list(read([path]))
    assert [item for item in items if not isinstance(item, Record)] == []
    return len(items)


@pytest.mark.parametrize(("name", "entries"), [("acm/library", 31754), ("ecology/library", 10483), ("tug", 12588)])
def test_libraries_are_read_whole(name, entries):
    assert count(DATA / name) == entries


def test_exports_are_read_whole():
    rows = csv.DictReader((DATA / "exports.tsv").read_text().splitlines(), delimiter="\t")
    expected = {row["file"]: int(row["records"]) for row in rows if row["file"].endswith(".bib")}
    assert expected
    assert {name: count(DATA / "exports" / name) for name in expected} == expected


@pytest.mark.parametrize("name", ["acm", "ecology"])
def test_keywords_agree_with_the_gold(name):
    def words(keywords):
        return {tuple(plain_words(keyword)) for keyword in keywords}

    lines = map(json.loads, (DATA / name / "gold.jsonl").read_bytes().splitlines())
    gold = {line["id"]: words(line["keywords"]) for line in lines}
    assert {record.id: words(record.keywords) for record in read([DATA / name / "test.bib"])} == gold
