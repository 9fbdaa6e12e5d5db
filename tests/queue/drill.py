"""Faults that strike while a batch of every kind is in hand. benchmarks/soak.py uses this too.

Its workers stop at a gate between a batch's work and its commit. All records are invented.
"""

import json
import multiprocessing
import os
import signal
import socket
import time
from contextlib import suppress
from importlib import import_module
from unittest.mock import patch

import psutil
from sqlalchemy import select

from keymill import Client, ServiceError
from keymill.db import tables
from keymill.db.batches import Call
from keymill.db.database import Database
from keymill.db.jobs import with_needs
from keymill.stack import control, probes, processes
from keymill.workers import KINDS, QUEUES, TORCH_QUEUE
from keymill.workers.broker import Broker
from keymill.workers.run import run_worker

FAULTS = ("kill_children", "kill_worker", "restart_redis", "restart_postgres", "pause_worker", "deliver_twice")
SUBJECTS = ["tidal turbines", "glacier drainage", "seed banks", "bridge cables", "radio beacons"]

# Workers are forked from a process that has done the slow imports, since a soak starts dozens.
_forks = multiprocessing.get_context("forkserver")
_SLOW = ["celery.apps.worker", "keymill.models.encoders.minilm", "keymill.models.ranker", "nltk.stem", "scipy.stats"]
_forks.set_forkserver_preload([*_SLOW, "keymill.stack.control", *(f"keymill.workers.{kind}" for kind in KINDS)])


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while True:
        with suppress(ServiceError):
            if value := condition():
                return value
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)


class Drill:
    """Starts the stack of KEYMILL_HOME, and a worker that knows only its two URLs."""

    def __init__(self, folder, **environment):
        self.folder, self.gates = folder, folder / "gates"
        self.gates.mkdir()
        self.servers = control.up(workers=0).servers
        self.client, self.database = Client(), Database(self.servers.database_url)
        self.environment = os.environ | environment
        self.environment["KEYMILL_HOME"] = str(folder / "another-machine")
        self.environment["KEYMILL_DATABASE_URL"] = self.servers.database_url
        self.environment["KEYMILL_BROKER_URL"] = self.servers.broker_url
        self.workers = []
        self.start_worker()
        for name, numbers in {"c": range(12), "d": range(12, 20)}.items():
            (folder / f"{name}.jsonl").write_text("".join(json.dumps(_paper(n)) + "\n" for n in numbers))

    def close(self):
        for worker in list(self.workers):
            self._kill(worker)
        self.client.close()
        self.database.close()
        control.down()

    def start_worker(self):
        self.workers.append(_forks.Process(target=_work, args=(self.folder, self.environment)))
        self.workers[-1].start()

    def begin(self, kinds=KINDS):
        """Empty the database and submit jobs. Returns when a process waits at the gate of each kind."""
        until(self._empty)
        for gate in self.gates.iterdir():
            gate.unlink()
        client, self.jobs = self.client, {}
        client.wait(client.ingest(self.folder / "c.jsonl", "c"), timeout=90)
        submissions = {
            "explore": lambda: client.explore(client.wait(client.submit("c", "textrank"), timeout=90)),
            "evaluate": lambda: client.evaluate("c", "firstphrases"),
            "extract": lambda: client.submit("c", "positionrank"),
            "embed": lambda: client.submit("c year:2000..2001", "embedrank"),
            "fit": lambda: client.submit("c", "bibrank"),
            "count": self._submit_in_shards,
            "ingest": lambda: client.ingest(self.folder / "d.jsonl", "d"),
        }
        assert submissions.keys() == set(KINDS)
        for kind in sorted(kinds, key=list(submissions).index):
            (self.gates / kind).touch()
            self.jobs[kind] = submissions[kind]()
            until(lambda kind=kind: kind in self.holders())
        assert {call.kind for call in self._calls(tables.batches.c.state == "running")} >= set(kinds)

    def holders(self):
        return {path.stem: int(pid) for path in self.gates.glob("*.pid") if (pid := path.read_text())}

    def open_gates(self):
        for kind in KINDS:
            (self.gates / kind).unlink(missing_ok=True)

    def finish(self):
        """All that the jobs gave."""
        self.open_gates()
        self._await_jobs()
        client, outcomes = self.client, {}
        for kind, job in self.jobs.items():
            with self.database.transaction() as db:
                family = with_needs(db, job.id)
            given = {"ingest": lambda _: list(client.records("d")), "evaluate": client.report}
            given["explore"] = lambda job: client.browse.subjects(job.id, "phrase")
            outcomes[kind] = (
                [(member.kind, member.state, member.done, member.total, member.counts) for member in family],
                given.get(kind, lambda job: list(client.results(job)))(job),
                client.problems(job),
            )
        return outcomes

    def kill_children(self):
        for pid in self.holders().values():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def kill_worker(self):
        self._kill(self.workers[0])
        self.start_worker()

    def restart_redis(self):
        self._restart("redis")

    def restart_postgres(self):
        self._restart("postgres")

    def pause_worker(self):
        """It wakes with finished work in hand, which another worker has stored meanwhile."""
        (paused,) = self.workers
        os.killpg(paused.pid, signal.SIGSTOP)
        self.start_worker()
        self.open_gates()
        self._await_jobs()
        os.killpg(paused.pid, signal.SIGCONT)
        paused.terminate()
        paused.join(60)
        assert paused.exitcode == 0
        self.workers.remove(paused)

    def deliver_twice(self):
        """Every message so far, while the batches are in hand, and every later one."""
        (self.gates / "twice").touch()
        broker = Broker(self.servers.broker_url)
        broker.send(self._calls())
        until(lambda: not broker.waiting_batches())

    def _submit_in_shards(self):
        with patch("keymill.models.library._SHARD_CHARACTERS", 500):
            return self.client.submit("c", "tfidf")

    def _restart(self, server):
        """Half of the batches end during the outage, and the others once the worker has reconnected."""
        process = processes.find(server)
        processes.kill([process, *process.children()])
        for kind in KINDS[::2]:
            (self.gates / kind).unlink(missing_ok=True)
        time.sleep(0.3)
        control.up()
        name = f"worker-{self.workers[0].pid}@{socket.gethostname()}"
        until(lambda: probes.worker_answers(name, self.servers.broker_url))

    def _await_jobs(self):
        until(lambda: not any(job.active for job in self.client.jobs()))

    def _calls(self, *conditions):
        batches, jobs = tables.batches, tables.jobs
        query = select(batches.c.id, jobs.c.id, batches.c.number, jobs.c.kind, jobs.c.queue, jobs.c.title).join(jobs)
        with self.database.transaction() as db:
            return [Call(*row) for row in db.execute(query.where(*conditions))]

    def _empty(self):
        with self.database.transaction() as db:
            for table in reversed(tables.metadata.sorted_tables):
                db.execute(table.delete())
        return True

    def _kill(self, worker):
        family = psutil.Process(worker.pid)
        processes.kill([family, *family.children()])
        worker.join()
        self.workers.remove(worker)


def _paper(number):
    subject = SUBJECTS[number % len(SUBJECTS)]
    abstract = f"At site {number}, crews use acoustic sensors. Winter storms damage {subject} every year."
    title = f"Site {number}: watching {subject}"
    return {"id": f"p{number}", "title": title, "abstract": abstract, "keywords": [subject], "year": 2000 + number}


def _gated(work, gate):
    """Only the first batch to arrive is stopped."""

    def work_and_wait(database, batch):
        write = work(database, batch)
        if gate.exists():
            with suppress(FileExistsError):
                with gate.with_suffix(".pid").open("x") as note:
                    note.write(str(os.getpid()))
                while gate.exists():
                    time.sleep(0.02)
        return write

    return work_and_wait


def _work(folder, environment):
    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    log = os.open(folder / "workers.log", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.dup2(log, 1)
    os.dup2(log, 2)
    gates, send = folder / "gates", Broker.send
    for kind in KINDS:
        module = import_module(f"keymill.workers.{kind}")
        module.work = _gated(module.work, gates / kind)
    Broker.send = lambda self, calls: send(self, list(calls) * (2 if (gates / "twice").exists() else 1))
    run_worker(name=None, processes=len(KINDS) + 1, queues=[queue for queue in QUEUES if queue != TORCH_QUEUE])
