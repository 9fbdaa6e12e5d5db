"""Choosing among the programs on a machine."""

from pathlib import Path

import pytest

from keymill.stack import account, postgres, programs, redis


def script(path: Path, banner: str) -> Path:
    path.parent.mkdir(exist_ok=True)
    path.parent.chmod(0o755)
    path.write_text(f"#!/bin/sh\necho '{banner}'\n")
    path.chmod(0o755)
    return path


def obtain(program, remembered=None):
    return programs.obtain(program, account.choose(postgres.data_folder()), remembered, pytest.fail)


def test_existing_data_gets_the_major_version_that_made_it(home, monkeypatch):
    found = {}
    for major in 17, 15:
        script(home.parent / str(major) / "initdb", "")
        found[major] = script(home.parent / str(major) / "postgres", f"postgres (PostgreSQL) {major}.2")
    monkeypatch.setenv("KEYMILL_SERVER_PATH", ":".join(str(path.parent) for path in found.values()))
    assert obtain(postgres.program()) == found[17].resolve()

    postgres.data_folder().mkdir(parents=True)
    (postgres.data_folder() / "PG_VERSION").write_text("15\n")
    assert obtain(postgres.program(), remembered=str(found[17])) == found[15].resolve()
    assert obtain(postgres.program(), remembered=str(home / "uninstalled")) == found[15].resolve()


def test_an_old_redis_is_passed_over_for_valkey(home, monkeypatch):
    script(home.parent / "bin" / "redis-server", "Redis server v=5.0.14 sha=00000000:0")
    valkey = script(home.parent / "bin" / "valkey-server", "Valkey server v=8.1.1 sha=00000000:0")
    monkeypatch.setenv("KEYMILL_SERVER_PATH", str(valkey.parent))
    assert obtain(redis.PROGRAM) == valkey
