"""What another local user can reach, and what a wrong address gives away."""

import os
import pwd
import subprocess
import sys
from pathlib import Path

import pytest

from keymill import settings
from keymill.stack import control, postgres, processes, state


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_reaches_neither_server_nor_any_password(stack):
    notes, nobody = state.load(), pwd.getpwnam("nobody")
    stranger = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    psql, redis = Path(notes.programs["postgres"]).with_name("psql"), Path(notes.programs["redis"])
    secrets = [settings.servers_file(), state.folder() / "state.json", postgres.data_folder() / "PG_VERSION"]
    commands = [
        [psql, "-c", "SELECT 1", f"host={notes.sockets} port={postgres.PORT} user=keymill dbname=keymill"],
        [redis.with_name(redis.name.replace("server", "cli")), "-s", f"{notes.sockets}/redis.sock", "PING"],
        *(["cat", path] for path in [*secrets, f"/proc/{processes.find('worker-1').pid}/environ"]),
    ]
    options = {"capture_output": True, "cwd": "/", "env": {"PGPASSWORD": notes.database_password, "LC_ALL": "C"}}
    for command in commands:
        assert subprocess.run(command, **options).returncode == 0
        refused = subprocess.run(command, **options, **stranger)
        assert refused.returncode and b"Permission denied" in refused.stderr, command


@pytest.mark.parametrize(
    ("database", "broker"),
    [
        ("postgresql://keymill:SECRET@/keymill?{place}", "redis+socket://me:SECRET@{sockets}/redis.sock"),
        ("postgresql://keymill@/keymill?{place}&password=SECRET", "redis+socket://{sockets}/none.sock?password=SECRET"),
        ("postgresql://keymill:a@/SECRET@/keymill?{place}", "redis+socket://:a@/SECRET@{sockets}/redis.sock"),
        ("postgresql://keymill:a@?SECRET@/keymill?{place}", "redis+socket://:SECRET#a@{sockets}/redis.sock"),
        ("postgresql://keymill:SECRET/keymill?{place}", "redis+socket://:SECRET?a@{sockets}/redis.sock"),
    ],
)
def test_a_wrong_password_is_in_no_error_and_no_log(stack, monkeypatch, database, broker):
    sockets = state.load().sockets
    monkeypatch.setenv("KEYMILL_DATABASE_URL", database.format(place=f"host={sockets}&port={postgres.PORT}"))
    monkeypatch.setenv("KEYMILL_BROKER_URL", broker.format(sockets=sockets))
    shown = []
    for name, variable in control.VARIABLES.items():
        with pytest.raises(control.ServiceError, match=variable) as error:
            control.CHECKS[name](os.environ[variable])
        shown.append(str(error.value))
    command = [sys.executable, "-m", "keymill", "worker"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as worker:
        for line in worker.stdout:
            shown.append(line)
            if "Cannot connect" in line:
                break
        worker.kill()
    assert "SECRET" not in "\n".join(shown)
