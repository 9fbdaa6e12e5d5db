"""Jobs under faults, with real servers and worker processes. All records are invented."""

import json
import os
import pickle
import signal
from datetime import timedelta

import pytest
from sqlalchemy import func, select, text

import keymill
from keymill import KeymillError
from keymill.db import batches, roster, tables
from keymill.db.database import Database
from keymill.workers import extract
from keymill.workers.broker import Broker, make_app
from keymill.workers.runner import Runner
from keymill.workers.sweep import sweep


def queued_calls(rig, job):
    with Database(rig.servers.database_url).transaction() as db:
        return batches.calls(db, [job.id])


@pytest.fixture
def fill(rig, save, invent):
    """Ingest papers in this process. Returns what an undisturbed extraction gives for them."""

    def run(count, collection="c"):
        file = save(f"{collection}.jsonl", map(invent, range(count)))
        (call,) = queued_calls(rig, rig.client.ingest(file, collection))
        Runner(rig.servers).run("ingest", call.batch_id)
        return keymill.extract(keymill.read(file), method="positionrank")

    return run


def test_a_killed_workers_batch_comes_back(rig, fill):
    expected = fill(5)
    cue, job = rig.cue("p2", "wait"), rig.submit_troubled("c")
    doomed = rig.start_worker()
    rig.until(lambda: rig.visits("p2"))
    rig.kill(doomed)
    cue.unlink()
    rig.start_worker()
    assert list(rig.client.results(rig.finish(job))) == expected


def test_a_lease_is_renewed_and_a_paused_holder_cannot_commit(rig, fill):
    expected = fill(5)
    cue, job = rig.cue("p2", "wait"), rig.submit_troubled("c")
    rig.start_worker(processes=2)
    (holder,) = rig.until(lambda: rig.visits("p2"))
    with pytest.raises(TimeoutError):
        rig.client.wait(job, timeout=3)
    assert rig.visits("p2") == [holder]

    os.kill(holder, signal.SIGSTOP)
    rig.until(lambda: len(rig.visits("p2")) == 2)
    os.kill(holder, signal.SIGCONT)
    cue.unlink()
    assert rig.finish(job).counts == {"ok": 5}
    assert list(rig.client.results(job)) == expected


def test_only_the_present_token_commits(rig, fill):
    fill(3)
    job = rig.client.submit("c", "positionrank")
    (call,), runner = queued_calls(rig, job), Runner(rig.servers)
    with runner.database.transaction() as db:
        stale = batches.claim(db, call.batch_id, timedelta(0))
        assert batches.end_expired_leases(db) == 1
        fresh = batches.claim(db, call.batch_id, timedelta(minutes=1))
    assert "discarded" in runner.attempt("extract", stale)
    with runner.database.transaction() as db:
        assert db.scalar(select(func.count()).select_from(tables.results)) == 0
    assert runner.attempt("extract", fresh) == {"job": job.id, "ok": 3}


def test_a_message_delivered_twice_does_its_work_once(rig, save, invent):
    job = rig.client.ingest([save(f"{n}.jsonl", [invent(n)]) for n in range(4)], "c")
    broker = Broker(rig.servers.broker_url)
    broker.send(queued_calls(rig, job))
    rig.start_worker(processes=2)
    rig.until(lambda: not broker.waiting_batches())
    job = rig.finish(job)
    assert (job.counts["stored"], sum(job.counts.values()), job.done) == (4, 4, job.total)


def test_a_sweep_sends_only_what_redis_has_lost(rig, save, invent):
    job = rig.client.ingest([save(f"{n}.jsonl", [invent(n)]) for n in range(4)], "c")
    database, broker = Database(rig.servers.database_url), Broker(rig.servers.broker_url)
    with database.transaction() as db:
        db.execute(tables.batches.update().values(due=func.now()))
    assert sweep(database, broker) == 0
    rig.redis.flushdb()
    assert sweep(database, broker) == 4
    assert broker.waiting_batches() == {call.batch_id for call in queued_calls(rig, job)}


def test_an_outage_spends_no_attempt(rig, fill):
    fill(3)
    job = rig.client.submit("c", "positionrank")
    (call,), runner = queued_calls(rig, job), Runner(rig.servers)
    cut_off = "PERFORM pg_terminate_backend(pg_backend_pid()); PERFORM pg_sleep(5); RETURN NEW;"
    with runner.database.transaction() as db:
        db.execute(text(f"CREATE FUNCTION cut() RETURNS trigger AS $$BEGIN {cut_off} END$$ LANGUAGE plpgsql"))
        db.execute(text("CREATE TRIGGER cut BEFORE INSERT ON results FOR EACH ROW EXECUTE FUNCTION cut()"))
    for _ in range(batches.MAX_ATTEMPTS + 2):
        with pytest.raises(keymill.ServiceError):
            runner.run("extract", call.batch_id)
    with runner.database.transaction() as db:
        db.execute(text("DROP TRIGGER cut ON results"))
    assert runner.run("extract", call.batch_id) == {"job": job.id, "ok": 3}


def test_a_record_that_kills_its_worker_is_not_tried_for_ever(rig, fill):
    fill(1)
    rig.cue("p0", "die")
    rig.start_worker()
    job = rig.finish(rig.submit_troubled("c"))
    assert (job.state, len(rig.visits("p0"))) == ("failed", batches.MAX_ATTEMPTS)
    assert "worker died" in rig.client.problems(job)[0].message


def test_a_record_is_blamed_only_after_failing_alone(rig, fill):
    expected = fill(21)
    cue, job = rig.cue("p1", "raise"), rig.submit_troubled("c")
    rig.start_worker()
    assert rig.finish(job).exit_status == 3
    results = list(rig.client.results(job))
    assert results[:1] + results[2:] == expected[:1] + expected[2:]
    (problem,) = rig.client.problems(job)
    assert (problem.entry, problem.line) == ("p1", 2) and "on cue" in problem.message

    cue.unlink()
    assert rig.finish(rig.client.retry(job)).exit_status == 0
    assert list(rig.client.results(job)) == expected


def test_the_time_limit_ends_a_hang(rig, fill):
    expected = fill(2)
    cue, job = rig.cue("p1", "wait"), rig.submit_troubled("c")
    rig.start_worker(KEYMILL_TIME_LIMIT_SECONDS="4")
    rig.until(lambda: len(set(rig.visits("p1"))) == 2)
    cue.unlink()
    assert list(rig.client.results(rig.finish(job))) == expected


def test_a_record_that_hangs_is_isolated(rig, fill):
    expected = fill(40)
    rig.cue("p7", "wait")
    job = rig.submit_troubled("c")
    (call,) = queued_calls(rig, job)
    with Database(rig.servers.database_url).transaction() as db:
        batches.note_hang(db, call.batch_id)
    rig.start_worker(processes=2, KEYMILL_TIME_LIMIT_SECONDS="10")
    assert rig.finish(job).counts == {"ok": 39, "failed": 1}
    assert len(rig.visits("p7")) == batches.MAX_ATTEMPTS + 3
    results = list(rig.client.results(job))
    assert results[:7] + results[8:] == expected[:7] + expected[8:]
    assert "ran past the time limit" in rig.client.problems(job)[0].message


def test_a_frozen_commit_loses_its_locks_with_its_lease(rig, fill):
    fill(3)
    job = rig.client.submit("c", "positionrank")
    (call,), runner = queued_calls(rig, job), Runner(rig.servers)
    with runner.database.transaction() as db:
        frozen = batches.claim(db, call.batch_id, timedelta(0))
    with pytest.raises(keymill.ServiceError), runner.database.transaction() as db:
        batches.sign(db, frozen)
        extract.work(runner.database, frozen)(db)
        assert sweep(runner.database, runner.broker) == 0  # Redis still has the first message.
        assert runner.run("extract", call.batch_id) == {"job": job.id, "ok": 3}
    assert len(list(rig.client.results(job))) == 3


def test_a_process_over_its_memory_limit_is_replaced_after_its_batch(rig, fill):
    fill(1)
    rig.cue("p0", "pass")
    rig.start_worker(KEYMILL_MAX_MEMORY_MB="1")
    for _ in range(2):
        assert rig.finish(rig.submit_troubled("c")).state == "done"
    assert len(set(rig.visits("p0"))) == 2


def test_status_shows_queues_workers_and_overdue_batches(rig, fill, run_cli):
    fill(3)
    late, _ = rig.client.submit("c", "positionrank"), rig.client.submit("c", "textrank")
    (call,) = queued_calls(rig, late)
    with Database(rig.servers.database_url).transaction() as db:
        batches.claim(db, call.batch_id, timedelta(0))
        roster.sign_in(db, "far@away", ["fit"], timedelta(minutes=1))
    status = json.loads(run_cli("status", "--format", "json").stdout)
    assert {"name": "extract", "waiting": 1, "running": 1, "workers": 0} in status["queues"]
    assert status["workers"] == [{"name": "far@away", "queues": ["fit"]}]
    assert [(each["job"], each["batch"]) for each in status["overdue"]] == [(late.id, call.batch_id)]
    table = run_cli("status")
    assert "far@away" in table.stdout and "overdue batch" in table.stdout
    assert "No worker serves the extract queue" in table.stderr


class Trap:
    """Unpickling it makes a folder."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_nothing_from_the_broker_or_the_database_is_unpickled(rig, fill, tmp_path):
    fill(3)
    trap = Trap(tmp_path / "sprung")
    with make_app(rig.servers.broker_url) as app:
        app.send_task("keymill.extract", args=(trap,), queue="extract", serializer="pickle")
    rig.start_worker()
    assert rig.finish(rig.client.fit("c", "bibrank")).state == "done"
    with Database(rig.servers.database_url).transaction() as db:
        db.execute(tables.libraries.update().values(data=pickle.dumps(trap)))
    assert "cannot load" in rig.finish(rig.client.submit("c", "bibrank")).message
    assert not Broker(rig.servers.broker_url).waiting_batches()
    assert not trap.path.exists()


def test_cancel_keeps_finished_batches_and_retry_does_the_rest(rig, fill, run_cli):
    expected = fill(4100)
    cue, job = rig.cue("p2500", "wait"), rig.submit_troubled("c")
    rig.start_worker()
    rig.until(lambda: rig.visits("p2500"))
    assert run_cli("cancel", job.id).returncode == 0
    cue.unlink()
    rig.finish(rig.client.submit("c year:2000", "positionrank"))

    cancelled = rig.client.job(job)
    assert (cancelled.state, cancelled.done, cancelled.exit_status) == ("cancelled", 2000, 1)
    with pytest.raises(KeymillError, match=f"keymill retry {job.id}"):
        rig.client.results(job)
    rig.cue("p0", "raise")  # The finished batch would now fail, if it were run again.
    assert run_cli("retry", job.id).returncode == 0
    assert list(rig.client.results(job)) == expected


def test_jobs_wait_for_their_needs_and_share_their_fate(rig, fill):
    fill(5)
    client = rig.client
    rig.start_worker(queues=["extract", "evaluate"])
    evaluation, other = client.evaluate("c"), client.submit("c")
    (extraction,), (fit,) = evaluation.needs, other.needs
    assert rig.finish(client.submit("c", "positionrank")).state == "done"
    rig.until(lambda: client.unserved_queues(evaluation) == ["fit"])

    def states():
        return [client.job(job).state for job in (fit, extraction, evaluation, other)]

    assert states() == ["queued", "waiting", "waiting", "waiting"]
    client.cancel(evaluation)
    assert states() == ["queued", "cancelled", "cancelled", "waiting"]
    client.cancel(fit)
    assert f"fit job {fit}, which was cancelled" in client.job(other).message

    client.retry(evaluation)
    rig.start_worker(queues=["fit"])
    rig.finish(evaluation)
    assert states() == ["done", "done", "done", "failed"]


def test_a_short_job_overtakes_a_long_one_on_one_process(rig, save, invent):
    rig.start_worker()
    books = [invent(n, text="and " * 200_000) for n in range(20)]
    rig.finish(rig.client.ingest(save("long.jsonl", books), "long"))
    rig.finish(rig.client.ingest(save("short.jsonl", map(invent, range(10))), "short"))
    long = rig.submit_troubled("long", pause=0.5)
    rig.until(lambda: rig.client.job(long).done)
    short = rig.client.submit("short", "bibrank")
    ahead = rig.client.job(long).done
    assert rig.finish(short).state == "done"
    assert rig.client.job(long).done <= ahead + 3 < long.total
