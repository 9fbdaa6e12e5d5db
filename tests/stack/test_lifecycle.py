"""Starting, stopping and recovering."""

import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import pytest

from keymill import settings
from keymill.db.database import Database
from keymill.errors import ServiceError
from keymill.stack import control, postgres, processes, state


def sql(statement):
    with closing(Database(settings.servers().database_url)) as database, database.transaction() as db:
        result = db.exec_driver_sql(statement)
        return result.scalar() if result.returns_rows else None


def pids():
    return {service.name: service.pid for service in control.status()}


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_down_stops_everything_and_keeps_the_data(home, monkeypatch, run_cli):
    awkward = home / "my papers, é" / ("long" * 25)
    monkeypatch.setenv("KEYMILL_HOME", str(awkward))
    monkeypatch.setenv("LC_ALL", "POSIX")
    monkeypatch.setenv("PGPORT", "1")
    monkeypatch.setenv("CELERY_BROKER_URL", "memory://")
    with ExitStack() as undo:
        undo.callback(os.umask, os.umask(0o077))
        control.up(workers=1)
    assert sql("SHOW server_encoding") == "UTF8"
    sql("CREATE TABLE kept AS SELECT 'Erdős' AS name")
    leaders = [psutil.Process(pid) for pid in pids().values()]
    family = leaders + [child for leader in leaders for child in leader.children(recursive=True)]
    sockets = Path(state.load().sockets)

    assert run_cli("down").returncode == 0
    assert all(map(is_gone, family))
    assert not sockets.exists()
    assert {service.state for service in control.status()} == {"stopped"}
    later = run_cli("migrate")
    assert later.returncode == 1
    assert "the queue is not running" in later.stderr

    # The programs that made the data are remembered, wherever the search would lead now.
    monkeypatch.setenv("KEYMILL_SERVER_PATH", "")
    control.up(workers=0)
    assert sql("SELECT name FROM kept") == "Erdős"
    assert not (awkward / "programs").exists()


def test_up_restarts_only_what_was_killed(home):
    control.up(workers=1)
    sql("CREATE TABLE kept AS SELECT 7")
    before = pids()
    busy = Database(settings.servers().database_url)
    with ThreadPoolExecutor() as pool, closing(busy):

        def outlive_the_server():
            with busy.transaction() as db:
                db.exec_driver_sql("DO $$ BEGIN FOR i IN 1..2000000000 LOOP NULL; END LOOP; END $$")

        query = pool.submit(outlive_the_server)
        while not query.done() and not sql("SELECT 1 FROM pg_stat_activity WHERE query ~ '^DO'"):
            time.sleep(0.02)
        processes.kill([psutil.Process(before[name]) for name in ("postgres", "worker-1")])
        assert pids() == before | {"postgres": None, "worker-1": None}
        control.up()
        assert isinstance(query.exception(), ServiceError)

    after = pids()
    assert None not in after.values()
    assert {name for name in after if after[name] != before[name]} == {"postgres", "worker-1"}
    assert sql("SELECT * FROM kept") == 7


def test_a_recycled_pid_is_neither_trusted_nor_signalled(home):
    control.up(workers=0)
    before = pids()
    processes.kill([psutil.Process(pid) for pid in before.values()])
    # Under the servers' own account, so that PostgreSQL too would take it for its predecessor.
    bystander = subprocess.Popen(["sleep", "120"], user=postgres.data_folder().stat().st_uid)
    try:
        for path, name in [
            *((state.folder() / f"{name}.pid", name) for name in before),
            (postgres.data_folder() / "postmaster.pid", "postgres"),
        ]:
            path.write_text(path.read_text().replace(str(before[name]), str(bystander.pid), 1))
        (state.folder() / "worker-9.pid").write_text("")
        assert set(pids().values()) == {None}
        control.up()
        assert not {None, bystander.pid} & set(pids().values())
        control.down()
        assert bystander.poll() is None
    finally:
        bystander.kill()
        bystander.wait()


def test_two_ups_at_once_make_one_stack_on_a_free_port(home, run_cli):
    taken = False
    with ExitStack() as held, ThreadPoolExecutor() as pool:
        with suppress(OSError):  # If another stack has the port, so much the better.
            held.enter_context(socket.create_server(("127.0.0.1", 5555)))
            taken = True
        first, second = pool.map(lambda _: run_cli("up", "--workers", "0"), range(2))
    assert (first.returncode, second.returncode) == (0, 0), first.stderr + second.stderr
    assert first.stdout == second.stdout
    assert (first.stderr + second.stderr).count("Starting postgres") == 1
    assert not taken or ":5555\n" not in first.stdout


def test_own_servers_are_used_and_never_stopped(stack, home, monkeypatch):
    monkeypatch.setenv("KEYMILL_DATABASE_URL", stack.servers.database_url.replace("postgresql:", "postgres:"))
    control.up(workers=0)
    monkeypatch.delenv("KEYMILL_DATABASE_URL")
    database, broker, *_ = control.status()
    assert (database.state, database.pid) == ("running", None)
    assert "@" not in database.address
    assert broker.pid is not None
    assert not (home / "postgres").exists()
    control.down()
    monkeypatch.setenv("KEYMILL_DATABASE_URL", stack.servers.database_url)
    assert control.status()[0].state == "running"


def test_a_client_of_a_queue_elsewhere_reports_no_stopped_workers(stack, home, monkeypatch):
    monkeypatch.setenv("KEYMILL_DATABASE_URL", stack.servers.database_url)
    monkeypatch.setenv("KEYMILL_BROKER_URL", stack.servers.broker_url)
    assert {each.name: each.state for each in control.status()} == {"postgres": "running", "redis": "running"}


def test_workers_follow_their_number_and_new_servers(home, monkeypatch):
    control.up(workers=2)
    before = pids()
    # The same server under another address.
    monkeypatch.setenv("KEYMILL_BROKER_URL", settings.servers().broker_url + "?virtual_host=1")
    control.up(workers=1)
    after = pids()
    assert "worker-2" not in after
    assert processes.find("worker-2") is None
    assert not psutil.pid_exists(before["worker-2"])
    assert after["worker-1"] not in (None, before["worker-1"])
    assert after["postgres"] == before["postgres"]


def test_data_is_taken_over_when_the_notes_are_lost(home):
    control.up(workers=0)
    sql("CREATE TABLE kept AS SELECT 7")
    control.down()
    shutil.rmtree(state.folder())
    control.up(workers=0)
    assert sql("SELECT * FROM kept") == 7


def test_a_service_that_cannot_start_shows_the_end_of_its_log(home, monkeypatch):
    monkeypatch.setenv("KEYMILL_LEASE_SECONDS", "soon")
    with pytest.raises(ServiceError, match=r'(?s)worker-1 stopped.*worker-1\.log.*LEASE_SECONDS is "soon"'):
        control.up(workers=1)


@pytest.mark.parametrize(
    ("variable", "url"),
    [
        ("KEYMILL_DATABASE_URL", "postgresql://me:hunter2@/papers?host={home}"),
        ("KEYMILL_DATABASE_URL", "hunter2"),
        ("KEYMILL_BROKER_URL", "redis+socket://:hunter2@{home}/none.sock"),
    ],
)
def test_an_own_server_out_of_reach_is_named_without_its_password(home, monkeypatch, variable, url):
    monkeypatch.setenv(variable, url.format(home=home))
    with pytest.raises(ServiceError, match=variable) as error:
        control.up()
    assert "hunter2" not in str(error.value)
    assert processes.names() == []
    assert "unreachable" in [service.state for service in control.status()]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root changes the account")
def test_a_home_that_the_servers_cannot_reach_is_explained_and_left_closed(home):
    home.parent.chmod(0o700)
    with pytest.raises(ServiceError, match=f"may not enter {home.parent}; set KEYMILL_HOME"):
        control.up()
    assert home.parent.stat().st_mode & 0o077 == 0


def test_a_home_that_cannot_be_made_is_explained(home):
    home.write_text("a file")
    with pytest.raises(ServiceError, match="set KEYMILL_HOME"):
        control.up()


def test_status_and_down_leave_no_trace_before_the_first_up(home):
    assert {service.state for service in control.status()} == {"stopped"}
    assert control.down() == []
    assert not home.exists()


def test_the_commands_load_no_server_library_until_they_run():
    code = "import sys, keymill.cli.stack; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"celery", "flower", "psutil", "rattler", "sqlalchemy"} & set(loaded.split())
