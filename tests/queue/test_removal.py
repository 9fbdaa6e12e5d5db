"""Removing jobs, collections and unused data. All records are invented."""

import os
import pty
import subprocess
import sys
from contextlib import closing

import pytest
from sqlalchemy import func, select

from keymill import KeymillError
from keymill.db import removal, tables
from keymill.db.bulk import put_bytes
from keymill.db.database import Database


@pytest.fixture
def database(rig):
    with closing(Database(rig.servers.database_url)) as database:
        yield database


def filled_tables(database):
    with database.transaction() as db:
        stored = [table for table in tables.metadata.sorted_tables if table is not tables.workers]
        return {table.name for table in stored if db.scalar(select(func.count()).select_from(table))}


def test_jobs_keep_what_they_need_and_nothing_outlasts_the_last(
    rig, database, save, invent, tmp_path, monkeypatch, run_cli
):
    client = rig.client
    worker = rig.start_worker()
    monkeypatch.setenv("KEYMILL_HOME", str(tmp_path / "home"))
    rig.finish(client.ingest(save("library.jsonl", map(invent, range(10, 30))), "library"))
    (file := tmp_path / "a.bib").write_text("% mine\n@article{a, title = {Storms damage tidal turbines}}\n")
    old = rig.finish(client.ingest(file, "mine"))
    job = rig.finish(client.submit("mine", "bibrank", library="library"))
    embedded = rig.finish(client.submit("mine", "embedrank"))
    file.write_text(file.read_text().replace("}}", "}, year = 2020}"))
    newest = rig.finish(client.ingest(file, "mine"))
    client.add_keywords(job, tmp_path / "before.bib")
    entries, model = list(client.entries(job)), client.model(job.needs[0])
    rig.kill(worker)
    stopped = client.cancel(client.submit("mine", "tfidf", library="library"))

    with pytest.raises(KeymillError, match=f"needed by job {job.id};"):
        client.remove_jobs(job.needs)
    with pytest.raises(KeymillError, match="holds the copy of"):
        client.remove_jobs([newest])
    with pytest.raises(KeymillError, match=f"needed by jobs {job.id}, "):
        client.remove_collection("mine")
    assert client.remove_jobs([old]).data["uploads"].count == 1
    assert client.remove_collection("library").counts == {"files": 1, "entries": 20, "papers": 20}
    assert not client.remove_unused()

    client.add_keywords(job, tmp_path / "after.bib")
    assert "% mine" in (tmp_path / "after.bib").read_text() == (tmp_path / "before.bib").read_text()
    assert (list(client.entries(job)), client.model(job.needs[0])) == (entries, model)
    client.retry(stopped)
    with pytest.raises(KeymillError, match=f"job {stopped.id} is still waiting"):
        client.remove_collection("mine", with_jobs=True)
    rig.start_worker()
    assert rig.finish(stopped).counts == {"title-only": 1}

    assert {job.id, embedded.id} < {gone.id for gone in client.remove_collection("mine", with_jobs=True).jobs}
    assert filled_tables(database) == {"vectors"}
    with database.transaction() as db:
        put_bytes(db, tables.libraries, "fit/1", b"a shard")
    assert run_cli("extract", tmp_path / "library.jsonl", "--method", "tfidf", "--library", file).returncode == 0
    assert set(client.remove_unused().data) == {"vectors", "shards", "cache files"}
    assert not filled_tables(database) and not list((tmp_path / "home" / "cache").iterdir())


def test_a_paper_loses_the_keywords_of_a_removed_file(client, save, invent, name):
    files = [save("a.jsonl", [invent(1)]), save("b.jsonl", [invent(1, keywords=["ice cores"]), invent(2)])]
    client.wait(client.ingest(files, name), timeout=60)
    client.wait(client.ingest(files[0], f"{name}-a"), timeout=60)
    gone = client.remove_collection(name, file="b.jsonl")
    assert gone.counts == {"files": 1, "entries": 2, "papers": 1}
    assert client.fit(name, "bibrank").id == client.fit(f"{name}-a", "bibrank").id
    assert client.wait(client.ingest(files[1], name), timeout=60).counts["duplicate"] == 1


def test_what_arrives_during_the_question_is_not_removed(client, save, invent, name):
    def ingest(number):
        return client.wait(client.ingest(save(f"{number}.jsonl", [invent(number)]), name), timeout=60)

    ingest(1)
    with pytest.raises(KeymillError, match="changed since the question"):
        client.remove_collection(name, confirm=lambda _: bool(ingest(2)))
    assert len(list(client.records(name))) == 2


def test_a_submission_in_progress_holds_removal_off(rig, database, monkeypatch):
    monkeypatch.setattr(removal, "_PATIENCE_SECONDS", 0)
    with database.transaction() as db:
        removal.hold_off(db)
        with pytest.raises(KeymillError, match="a submission or another removal"):
            rig.client.remove_collection("any")


def test_the_command_asks(client, run_cli, save, invent, name):
    def answer(text):
        ours, theirs = pty.openpty()
        os.write(ours, text)
        command = [sys.executable, "-m", "keymill", "remove", "collection", name]
        run = subprocess.run(command, stdin=theirs, capture_output=True, check=False, timeout=60)
        os.close(ours)
        os.close(theirs)
        return run.returncode

    client.wait(client.ingest(save("a.jsonl", map(invent, range(3))), name), timeout=60)
    piped = run_cli("remove", "collection", name, input="y\n")
    assert piped.returncode == 2 and "entries: 3" in piped.stderr and "--yes" in piped.stderr
    assert answer(b"\n") == 1
    job = client.wait(client.submit(name, "textrank"), timeout=60)
    assert "(3 results)" in run_cli("remove", "job", job.id, "--yes").stderr
    assert answer(b"y\n") == 0
    assert name not in [collection.name for collection in client.collections()]
