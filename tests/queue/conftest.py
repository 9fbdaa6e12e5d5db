"""Invented bibliographies, and a second queue on the stack's servers whose workers the tests control."""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psycopg2
import pytest
from sqlalchemy import make_url

from keymill import Client
from keymill.migrations import upgrade
from keymill.models import registry
from keymill.settings import Servers

SUBJECTS = ["tidal turbines", "glacier drainage", "seed banks", "bridge cables", "radio beacons"]
TOOLS = ["acoustic sensors", "drone surveys", "sparse models", "thermal cameras"]


@pytest.fixture(scope="session")
def invent():
    """Invented papers as JSON Lines rows. The same number always gives the same paper."""

    def paper(number, **changes):
        subject, tool = SUBJECTS[number % len(SUBJECTS)], TOOLS[number % len(TOOLS)]
        return {
            "id": f"p{number}",
            "title": f"Site {number}: watching {subject} with {tool}",
            "abstract": f"At site {number}, crews use {tool}. Winter storms damage {subject} every year.",
            "keywords": [subject, tool],
            "year": 2000 + number % 20,
        } | changes

    return paper


@pytest.fixture
def save(tmp_path):
    def write(name, rows):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write


@pytest.fixture
def name():
    """A collection's name that no other test uses."""
    return f"c{secrets.token_hex(4)}"


@pytest.fixture
def client(stack):
    with Client() as client:
        yield client


@pytest.fixture
def empty_database(stack):
    name = f"test_{secrets.token_hex(4)}"
    with closing(psycopg2.connect(stack.servers.database_url)) as admin:
        admin.autocommit = True
        admin.cursor().execute(f"CREATE DATABASE {name}")
        yield make_url(stack.servers.database_url).set(database=name).render_as_string(hide_password=False)
        admin.cursor().execute(f"DROP DATABASE {name} WITH (FORCE)")


class Rig:
    """A queue with short leases and, at first, no worker."""

    def __init__(self, servers, folder):
        self.servers, self.folder = servers, folder
        self.client = Client(servers.database_url, servers.broker_url)
        self.workers = []

    def start_worker(self, processes=1, queues=(), **environment):
        command = [sys.executable, str(Path(__file__).with_name("troubled.py")), str(processes), *queues]
        self.workers.append(subprocess.Popen(command, env=os.environ | environment, start_new_session=True))
        return self.workers[-1]

    def kill(self, worker):
        with suppress(ProcessLookupError):
            os.killpg(worker.pid, signal.SIGKILL)
        worker.wait()
        self.workers.remove(worker)

    def finish(self, job):
        return self.client.wait(job, timeout=90)

    def submit_troubled(self, selection, **parameters):
        return self.client.submit(selection, "troubled", {"folder": str(self.folder), **parameters})

    def cue(self, record_id, action):
        (self.folder / record_id).write_text(action)
        return self.folder / record_id

    def visits(self, record_id):
        """The processes that have met a cue, in order."""
        log = self.folder / f"{record_id}.log"
        return [int(pid) for pid in log.read_text().split()] if log.exists() else []

    @staticmethod
    def until(condition):
        deadline = time.monotonic() + 60
        while not (value := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.05)
        return value


@pytest.fixture
def rig(stack, empty_database, tmp_path, monkeypatch):
    from keymill.workers.broker import make_app

    servers = Servers(empty_database, f"{stack.servers.broker_url}?virtual_host=1")
    upgrade(servers.database_url)
    monkeypatch.setenv("KEYMILL_DATABASE_URL", servers.database_url)
    monkeypatch.setenv("KEYMILL_BROKER_URL", servers.broker_url)
    monkeypatch.setenv("KEYMILL_LEASE_SECONDS", "2")
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setitem(registry.METHODS, "troubled", "troubled:Troubled")
    (tmp_path / "cues").mkdir()
    rig = Rig(servers, tmp_path / "cues")
    with make_app(servers.broker_url).connection_for_write() as connection:
        rig.redis = connection.default_channel.client
        yield rig
        for worker in list(rig.workers):
            rig.kill(worker)
        rig.client.close()
        rig.redis.flushdb()
