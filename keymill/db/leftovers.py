"""Stored data that no collection and no job needs. Workers commit data together with what refers to it."""

from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Select, Table, Text, cast, delete, func, or_, select

from keymill.db.jobs import ACTIVE
from keymill.db.tables import (
    batches,
    deliveries,
    entries,
    job_entries,
    jobs,
    libraries,
    needs,
    papers,
    parts,
    records,
    sources,
    uploads,
    vectors,
)


class Amount(Struct, frozen=True):
    count: int
    bytes: int


_unfinished = select(batches.c.job_id).where(batches.c.state != "done")
"""The jobs that run, or that `retry` would run."""


def sweep(db: Connection, *, with_vectors: bool, only_count: bool) -> dict[str, Amount]:
    """Delete it, in the turn of `removal.begin`, and say how much there was of each kind."""
    kinds = {
        "record versions": (records.c.id, records.c.content, _unused_records()),
        "uploads": (uploads.c.key, uploads.c.data, _unused_uploads()),
        "fits": (libraries.c.key, libraries.c.data, _unused_fits()),
        "shards": (libraries.c.key, libraries.c.data, _unused_shards()),
    }
    if with_vectors:
        encoders = select(jobs.c.spec["encoder"]["identity"].as_string())
        kinds["vectors"] = (vectors.c.key, vectors.c.vector, _absent(vectors.c.encoder, encoders.distinct()))
    found = {}
    for name, (key, data, unused) in kinds.items():
        columns = key.label("key"), func.pg_column_size(data).label("size")
        table: Table = key.table
        rows = (select(*columns).where(unused) if only_count else delete(table).where(unused).returning(*columns)).cte()
        total = select(func.count(rows.c.key.distinct()), func.coalesce(func.sum(rows.c.size), 0))
        found[name] = Amount(*db.execute(total).one())
    return found


def _unused_records() -> ColumnElement[bool]:
    named = [select(table.c.record_id) for table in (entries, papers, job_entries)]
    named += [select(func.unnest(table.c.record_ids)) for table in (batches, parts)]
    unnamed = select(records.c.id).except_(*named, select(job_entries.c.own_record_id))
    # A part that is being read may name an old version, which no other transaction can see yet.
    reading = select(deliveries.c.id).join(jobs).where(deliveries.c.unread > 0, jobs.c.state.in_(ACTIVE))
    return ~reading.exists() & records.c.id.in_(unnamed)


def _unused_uploads() -> ColumnElement[bool]:
    wanted = or_(batches.c.job_id.in_(_unfinished), batches.c.id.in_(select(sources.c.newest_batch)))
    ingested = select(batches.c.spec["key"].as_string()).join(jobs).where(jobs.c.kind == "ingest", wanted)
    return _absent(uploads.c.key, ingested)


def _unused_fits() -> ColumnElement[bool]:
    fitted = select(jobs.c.key).where(jobs.c.kind == "fit")
    used = select(jobs.c.spec["fit_key"].as_string()).where(jobs.c.kind.in_(("extract", "embed")))
    return ~libraries.c.key.contains("/") & _absent(libraries.c.key, fitted) & _absent(libraries.c.key, used)


def _unused_shards() -> ColumnElement[bool]:
    """A shard's key is its fit's key, a slash, and the id of the batch that counted it."""
    awaited = select(needs.c.needed_id).where(needs.c.job_id.in_(_unfinished))
    counted = select(cast(batches.c.id, Text)).where(batches.c.job_id.in_(_unfinished.union(awaited)))
    return libraries.c.key.contains("/") & _absent(func.split_part(libraries.c.key, "/", 2), counted)


def _absent(value: ColumnElement[Any], values: Select[Any]) -> ColumnElement[bool]:
    """`NOT IN` that is not undone by a NULL among the values."""
    return ~select(1).where(values.subquery().c[0] == value).exists()
