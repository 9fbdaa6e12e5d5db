"""The schema, and how the servers' failures are told."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from keymill import Client, ServiceError
from keymill.db import tables
from keymill.db.bulk import get_bytes, put_bytes
from keymill.db.database import Database
from keymill.migrations import upgrade


def test_migrations_equal_the_schema_even_when_run_at_once(empty_database):
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(upgrade, [empty_database] * 3))
    with Database(empty_database).transaction() as db:
        context = MigrationContext.configure(db, opts={"compare_server_default": True})
        assert compare_metadata(context, tables.metadata) == []


def test_a_database_from_another_version_is_explained(empty_database):
    with Client(empty_database) as client, pytest.raises(ServiceError, match="keymill migrate"):
        client.jobs()
    upgrade(empty_database)
    with Database(empty_database).transaction() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ServiceError, match="newer keymill"):
        upgrade(empty_database)


def test_large_files_come_back_whole(empty_database):
    upgrade(empty_database)
    data = bytes(range(251)) * 40_000
    with Database(empty_database).transaction() as db:
        put_bytes(db, tables.uploads, "key", data)
        put_bytes(db, tables.uploads, "key", data)
        assert get_bytes(db, tables.uploads, "key") == data


def test_both_spellings_of_a_database_url_work(stack):
    rest = stack.servers.database_url.removeprefix("postgresql://")
    for scheme in ("postgres", "postgresql"):
        with Database(f"{scheme}://{rest}").transaction() as db:
            assert (db.dialect.driver, db.scalar(text("SELECT current_user"))) == ("psycopg2", "keymill")


@pytest.mark.parametrize(
    ("variable", "url", "expected"),
    [
        ("DATABASE", "postgresql://me:s3cret@/db?host={folder}", "PostgreSQL is not available"),
        ("DATABASE", "postgresql://me:a@s3cret@/db?host={folder}", "%40"),
        ("DATABASE", "me:s3cret", "no PostgreSQL address"),
        ("BROKER", "redis+socket://:s3cret@{folder}/redis.sock", "Redis is not available"),
        ("BROKER", "me:s3cret", "no Redis address"),
    ],
)
def test_a_server_out_of_reach_is_explained_without_its_password(
    stack, run_cli, monkeypatch, tmp_path_factory, variable, url, expected
):
    monkeypatch.setenv(f"KEYMILL_{variable}_URL", url.format(folder=tmp_path_factory.mktemp("none")))
    run = run_cli("retry", 1)
    assert (run.returncode, run.stdout) == (1, "")
    assert expected in run.stderr
    assert "s3cret" not in run.stderr and "Traceback" not in run.stderr
