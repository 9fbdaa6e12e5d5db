"""Jobs on a stack that is killed outright, or whose disk fills. All records are invented."""

import json
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

import keymill
from keymill import settings
from keymill.db.database import Database
from keymill.errors import DiskFullError, ServiceError
from keymill.stack import control, postgres, processes


@pytest.fixture
def papers(tmp_path, monkeypatch):
    monkeypatch.setenv("KEYMILL_LEASE_SECONDS", "4")
    rows = (
        {"id": f"p{n}", "title": f"Tidal turbines at site {n}", "abstract": "Storms damage steel blades. " * 8}
        for n in range(4100)
    )
    (tmp_path / "c.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path / "c.jsonl"


@pytest.fixture
def small_disk(home):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m,mode=711", "tmpfs", home.parent]).returncode:
        pytest.skip("this user may not mount a file system")
    yield home.parent
    (home.parent / "ballast").unlink(missing_ok=True)
    control.down()
    subprocess.run(["umount", home.parent], check=True)


def sql(statement):
    with closing(Database(settings.servers().database_url)) as database, database.transaction() as db:
        result = db.exec_driver_sql(statement)
        return result.scalar() if result.returns_rows else None


def until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


def submitted(client, papers):
    """An extraction that no worker has begun."""
    client.wait(client.ingest(papers, "c"), timeout=60)
    control.up(workers=0)
    return client.submit("c", "positionrank")


def ends_undisturbed(client, job, papers):
    assert client.wait(job, timeout=90).message == ""
    assert list(client.results(job)) == keymill.extract(papers, method="positionrank")


def test_up_resumes_jobs_after_everything_was_killed(home, papers):
    control.up(workers=1)
    with keymill.Client() as client:
        client.wait(client.ingest(papers, "c"), timeout=60)
        leaders = [psutil.Process(service.pid) for service in control.status()]
        job = client.submit("c", "positionrank")
        until(lambda: client.job(job).done)
        processes.kill(leaders + [child for leader in leaders for child in leader.children()])
        control.up(workers=0)
        assert client.job(job).state == "running"
        control.up(workers=1)
        ends_undisturbed(client, job, papers)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_table_that_cannot_grow_holds_a_job_up_and_spends_no_attempt(home, papers):
    control.up(workers=1)
    with keymill.Client() as client:
        job = submitted(client, papers)
        file = postgres.data_folder() / sql("SELECT pg_relation_filepath('results')")
        processes.stop(["postgres"])
        kept = file.rename(file.with_name("kept"))
        file.symlink_to("/dev/full")
        control.up(workers=1)
        assert "the disk of PostgreSQL is full" in until(lambda: client.job(job).message)
        control.up(workers=0)
        assert (client.job(job).done, sql("SELECT max(attempts) FROM batches WHERE state != 'done'")) == (0, 0)
        processes.stop(["postgres"])
        kept.replace(file)
        control.up(workers=1)
        ends_undisturbed(client, job, papers)


def test_a_full_disk_is_named_and_the_job_goes_on_once_there_is_space(small_disk, papers):
    control.up(workers=1)
    with keymill.Client() as client:
        client.wait(client.ingest(papers, "c"), timeout=60)
        worker = processes.find("worker-1")
        worker.suspend()
        job = client.submit("c", "positionrank")
        with suppress(OSError), (small_disk / "ballast").open("wb", buffering=0) as ballast:
            for _ in range(300):
                ballast.write(bytes(1 << 20))
        worker.resume()

        def complaint():
            try:
                return client.job(job).message
            except ServiceError as error:
                return str(error)

        assert "is full" in until(complaint)
        with pytest.raises(DiskFullError):
            control.up()
        (small_disk / "ballast").unlink()
        control.up()
        ends_undisturbed(client, job, papers)
        assert sql("SELECT max(attempts) FROM batches") == 1
