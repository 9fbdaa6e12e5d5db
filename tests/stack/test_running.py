"""What a running stack offers, and to whom."""

import base64
import json
import os
import stat
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest

from keymill import settings
from keymill.db.database import Database
from keymill.stack import control, state


def flower_answer(stack, path, password=None):
    login = base64.b64encode(f"{stack.flower_login}:{password}".encode()).decode()
    with closing(HTTPConnection(stack.flower_address.removeprefix("http://"), timeout=20)) as connection:
        connection.request("GET", path, headers={"Authorization": f"Basic {login}"} if password else {})
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_status_lists_live_services_and_no_password(stack, run_cli):
    as_json, as_table = run_cli("status", "--format", "json"), run_cli("status")
    services = json.loads(as_json.stdout)["services"]
    assert [service["name"] for service in services] == ["postgres", "redis", "worker-1", "flower", "web"]
    for service in services:
        assert service.keys() == {"name", "state", "pid", "address"}
        assert service["state"] == "running"
        assert psutil.pid_exists(service["pid"])
        assert str(service["pid"]) in as_table.stdout
    for password in state.load().database_password, stack.flower_password, stack.token:
        assert password not in as_json.stdout + as_table.stdout


def test_up_again_changes_nothing_and_prints_the_login(stack, run_cli):
    before = control.status()
    again = run_cli("up")
    assert again.returncode == 0, again.stderr
    assert control.status() == before
    assert stack.flower_address in again.stdout
    assert stack.flower_password in again.stdout
    assert f"{stack.web_address}/login?token={stack.token}" in again.stdout


@pytest.mark.parametrize("path", ["/", "/tasks", "/api/tasks", "/metrics"])
def test_flower_needs_its_password(stack, path):
    assert flower_answer(stack, path)[0] == 401
    assert flower_answer(stack, path, "wrong")[0] == 401
    assert flower_answer(stack, path, stack.flower_password)[0] == 200


def test_flower_sees_the_worker(stack):
    workers = json.loads(flower_answer(stack, "/api/workers?refresh=1", stack.flower_password)[1])
    assert "worker-1" in [name.partition("@")[0] for name in workers]


def test_only_flower_and_the_pages_have_ports_and_they_are_on_loopback(stack):
    for service in control.status()[-2:]:
        connections = psutil.Process(service.pid).net_connections()
        assert [each.laddr.ip for each in connections if each.status == "LISTEN"] == ["127.0.0.1"]
    with closing(Database(stack.servers.database_url)) as database, database.transaction() as db:
        assert db.exec_driver_sql("SHOW listen_addresses").scalar() == ""


def test_passwords_are_on_no_command_line_and_in_no_log(stack):
    shown = [" ".join(psutil.Process(service.pid).cmdline()) for service in control.status()]
    shown += [log.read_text(errors="replace") for log in state.folder().glob("*.log")]
    for password in state.load().database_password, stack.flower_password, stack.token:
        assert password not in "\n".join(shown)


def test_secrets_data_and_sockets_are_closed_to_other_users(stack):
    modes = {
        settings.servers_file(): 0o600,
        state.folder() / "state.json": 0o600,
        state.folder(): 0o700,
        stack.home / "postgres": 0o700,
        Path(state.load().sockets): 0o700,
    }
    assert {path: stat.S_IMODE(path.stat().st_mode) for path in modes} == modes


@pytest.mark.skipif(os.geteuid() != 0, reason="only root changes the account")
def test_servers_run_as_neither_root_nor_nobody(stack):
    for server in control.status()[:2]:
        assert psutil.Process(server.pid).username() not in ("root", "nobody")
