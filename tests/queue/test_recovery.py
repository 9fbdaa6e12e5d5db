"""Each fault, during every kind of job at once, on a stack of its own. All records are invented."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import psutil
import pytest
from sqlalchemy import func, select

from keymill.db import tables
from keymill.stack import control, processes, state
from keymill.workers import KINDS


@pytest.fixture(scope="module")
def drill(stack, reachable_folder):
    folder = Path(tempfile.mkdtemp(dir=reachable_folder))
    folder.chmod(0o711)
    with pytest.MonkeyPatch.context() as patch:
        programs = state.load().programs.values()
        patch.setenv("KEYMILL_SERVER_PATH", os.pathsep.join(str(Path(program).parent) for program in programs))
        patch.setenv("KEYMILL_HOME", str(folder / "home"))
        patch.syspath_prepend(Path(__file__).parent)
        module = import_module("drill")
        drill = module.Drill(folder, KEYMILL_LEASE_SECONDS="4")
        drill.until = module.until
        try:
            yield drill
        finally:
            print((folder / "workers.log").read_text()[-5000:])
            drill.close()
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def undisturbed(drill):
    drill.begin()
    return drill.finish()


def attempts(drill):
    with drill.database.transaction() as db:
        return db.scalar(select(func.max(tables.batches.c.attempts)))


def test_a_worker_with_only_the_two_urls_does_every_kind_of_job(drill, undisturbed):
    assert {(kind, state) for family, *_ in undisturbed.values() for kind, state, *_ in family} == {
        (kind, "done") for kind in KINDS
    }
    assert all(given and not problems for _, given, problems in undisturbed.values())


@pytest.mark.parametrize(
    ("fault", "most_attempts"),
    [
        ("deliver_twice", 1),
        ("restart_redis", 1),
        ("restart_postgres", 1),
        ("kill_children", 2),
        ("kill_worker", 2),
        ("pause_worker", 2),
    ],
)
def test_a_fault_changes_no_result(drill, undisturbed, fault, most_attempts):
    drill.begin()
    assert len(set(drill.holders().values())) == len(KINDS)
    getattr(drill, fault)()
    assert drill.finish() == undisturbed
    assert attempts(drill) <= most_attempts


def test_cancelling_ends_the_batches_in_hand(drill, undisturbed):
    drill.begin(["fit", "ingest"])
    for job in drill.jobs.values():
        drill.client.cancel(job)
    drill.until(lambda: not any(map(psutil.pid_exists, drill.holders().values())))
    for job in drill.jobs.values():
        drill.client.retry(job)
    assert drill.finish() == {kind: undisturbed[kind] for kind in ("fit", "ingest")}


def test_a_stopping_worker_finishes_a_short_batch_and_gives_back_a_long_one(drill, undisturbed):
    drill.begin(["fit", "ingest"])
    worker = drill.workers.pop()
    worker.terminate()
    (drill.gates / "ingest").unlink()
    worker.join(60)
    assert worker.exitcode == 0
    assert drill.client.job(drill.jobs["ingest"]).state == "done"
    drill.start_worker()
    assert drill.finish() == {kind: undisturbed[kind] for kind in ("fit", "ingest")}
    assert attempts(drill) == 1


def test_wait_rides_out_an_outage(drill):
    drill.begin(["extract"])
    command = [sys.executable, "-m", "keymill", "wait", str(drill.jobs["extract"].id)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as waiting:
        assert "(extract): 0% after" in waiting.stderr.readline()
        processes.stop(["postgres"])
        first = waiting.stderr.readline()
        control.up()
        drill.open_gates()
        assert "keeps waiting, but PostgreSQL is not available" in first
        assert waiting.wait(60) == 0


def test_the_log_lines_of_batches_carry_their_ids_and_none_a_password(drill, undisturbed):
    log = (drill.folder / "workers.log").read_text()
    of_batches = [
        line for line in log.splitlines() if "PoolWorker-" in line.partition("]")[0] or "keymill.fit[" in line
    ]
    assert of_batches
    assert [line for line in of_batches if not re.search(r"\] job=\d+ batch=\d+ ", line)] == []
    assert state.load().database_password not in log
