"""What an earlier release stored stays whole."""

from pathlib import Path

from sqlalchemy import text

from keymill.db.database import Database
from keymill.migrations import upgrade


def contents(database):
    with database.transaction() as db:
        names = db.scalars(text("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")).all()
        rows = "SELECT to_jsonb(t) - 'queue' FROM {} t ORDER BY 1"
        return {name: db.scalars(text(rows.format(name))).all() for name in names if name != "alembic_version"}


def test_schema_0001_upgrades_whole_and_its_jobs_run_and_export(rig, tmp_path):
    url, client = rig.servers.database_url, rig.client
    database = Database(url)
    with database.transaction() as db:
        db.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
    upgrade(url, "0001")
    with database.transaction() as db:
        db.connection.cursor().execute(Path(__file__).with_name("schema_0001.sql").read_text())
    before = contents(database)
    upgrade(url)
    assert contents(database) == before | {"vectors": []}
    assert [job.queue for job in client.jobs()] == ["ingest", "fit", "extract", "extract", "evaluate", "extract"]

    stored = list(client.results(3))
    assert [result.keyphrases[0].phrase for result in stored] == ["tidal turbines", "acoustic sensors"]
    assert client.report(5).data == "old"
    client.add_keywords(3, tmp_path / "out.bib")
    assert "seed banks" in (tmp_path / "out.bib").read_text().rpartition("keywords")[2]

    rig.start_worker()
    assert rig.finish(6).counts == {"ok": 2}
    assert [result.id for result in client.results(6)] == ["tides", "seeds"]
