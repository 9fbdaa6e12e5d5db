"""The records here are invented, except those of the TUG archive."""

import json

import pytest
from msgspec.structs import replace

import keymill
from keymill.api.dataset import Dataset, Statistics
from keymill.api.sources import Source
from keymill.formats import Topics

TIDES = "title = {Tides}, abstract = {Tides turn the turbines.}, year = 2001, journal = {Sea}"
FILES = {
    "sea.bib": f"""
@article{{a, {TIDES}, keywords = {{tides; turbines}}, author = {{Doe, Jo}}}}
@article{{bare-copy, {TIDES}}}
@article{{no-abstract, title = {{Waves}}, keywords = {{waves}}}}
@article{{no-title, abstract = {{Salt is everywhere.}}, keywords = {{salt}}}}
@article{{only-a-tag, title = {{Foam}}, abstract = {{Foam floats.}}, keywords = {{to-read}}}}
@article{{copy, {TIDES}, keywords = {{tides; power}}}}
""",
    "ice.bib": "@article{b, title = {Ice}, abstract = {Ice melts.}, year = 2002, journal = {Cold}, "
    "keywords = {Ross, James;}}",
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "bib").mkdir()
    for name, text in FILES.items():
        (tmp_path / "bib" / name).write_text(text)
    (tmp_path / "topics.csv").write_text("sea.bib,oceans\nice.bib,glaciers\n")
    return tmp_path


def made_from(folder):
    return Dataset.of(Source(folder / "bib", topics=Topics(file=folder / "topics.csv")).records())


def test_complete_papers_count_once(folder):
    dataset = made_from(folder)
    assert dataset.statistics() == Statistics(2, 2, 2, 2, mean_words=3, mean_keyphrases=2)
    assert (dataset.incomplete, dataset.duplicates) == (4, 1)


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_an_export_reads_back(folder, run_cli, name):
    run = run_cli("dataset", folder / "bib", "--topics", folder / "topics.csv", "-o", folder / name)
    assert run.returncode == 0, run.stderr
    assert ["entries", "2"] in map(str.split, run.stdout.splitlines())
    assert "7 records read" in run.stderr
    made, again = made_from(folder), Dataset.of(keymill.read(folder / name))
    assert again.statistics() == made.statistics()
    for one, other in zip(made.records, again.records, strict=True):
        assert replace(other, source=one.source, line=one.line, fields=one.fields) == one


def test_stored_records_give_what_their_files_give(folder, run_cli, stack):
    with keymill.Client() as client:
        client.wait(client.ingest(folder / "bib", "recipe", topics=folder / "topics.csv"), timeout=120)
        for term, left_out in [("title", "no-title"), ("abstract", "no-abstract"), ("keywords", "bare-copy")]:
            stored = {record.id for record in client.records(f"recipe has:{term}")}
            assert stored == {record.id for record in keymill.read(folder / "bib", where=f"has:{term}")}
            assert {record.id for record in client.records("recipe")} - stored == {left_out}
    queued = run_cli("dataset", "--stored", "recipe", "-f", "jsonl")
    direct = run_cli("dataset", folder / "bib", "--topics", folder / "topics.csv", "-f", "jsonl")
    assert queued.stdout == direct.stdout
    assert {json.loads(line)["topic"] for line in queued.stdout.splitlines()} == {"oceans", "glaciers"}


def test_refusals(folder, run_cli):
    sea = folder / "bib" / "sea.bib"
    assert "name either files" in run_cli("dataset").stderr
    assert "name another" in run_cli("dataset", sea, "-f", "csv", "-o", sea).stderr
    assert sea.read_text() == FILES["sea.bib"]
    assert "none has a title, an abstract and keywords" in run_cli("dataset", "-", input="@misc{a, title={A}}").stderr


def test_the_tug_archive(shared_data, tmp_path):
    dataset = Dataset.of(keymill.read(shared_data / "tug"))
    with (tmp_path / "bib.jsonl").open("w", encoding="utf-8") as stream:
        dataset.write_jsonl(stream)
    figures = dataset.statistics()
    assert Dataset.of(keymill.read(tmp_path / "bib.jsonl")).statistics() == figures
    assert (figures.entries, figures.files) == (335, 4)
