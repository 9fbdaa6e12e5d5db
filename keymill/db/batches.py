"""Batches and their leases. Only the holder of a batch's token may settle it."""

import secrets
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Update, func, insert, select, update

from keymill.db import jobs as job_store
from keymill.db.bulk import among, number_array, storable
from keymill.db.jobs import DELIVERY, OPEN, Kind, State
from keymill.db.tables import batches, jobs, needs

MAX_ATTEMPTS = 3

_now = func.clock_timestamp()
_job_is_open = select(jobs.c.id).where(jobs.c.id == batches.c.job_id, jobs.c.state.in_(OPEN)).exists()


class Call(Struct, frozen=True):
    """What a message says about a queued batch."""

    batch_id: int
    job_id: int
    number: int
    kind: Kind
    queue: str
    title: str


class Batch(Struct, frozen=True):
    """A claimed batch."""

    id: int
    job_id: int
    number: int
    size: int
    record_ids: list[int]
    spec: Any
    attempts: int
    """This one included."""
    token: str
    error: str
    """Why the last attempt failed."""

    @property
    def exhausted(self) -> bool:
        return self.attempts > MAX_ATTEMPTS


def calls(db: Connection, job_ids: Iterable[int]) -> list[Call]:
    """The batches of these jobs that a worker could claim."""
    return _calls(db, among(batches.c.job_id, job_ids))


def claim(db: Connection, batch_id: int, lease: timedelta) -> Batch | None:
    """Take a queued batch. The attempt counts from now, so one that kills its worker counts too."""
    job_store.lock(db)
    row = db.execute(
        update(batches)
        .where(batches.c.id == batch_id, batches.c.state == "queued", _job_is_open)
        .values(state="running", token=secrets.token_hex(16), attempts=batches.c.attempts + 1, due=_now + lease)
        .returning(*(batches.c[name] for name in Batch.__struct_fields__))
    ).first()
    if row is None:
        return None
    first = update(jobs).where(jobs.c.id == row.job_id, jobs.c.state == State.QUEUED)
    db.execute(first.values(state=State.RUNNING, started=_now))
    return Batch(*row)


def renew(db: Connection, batch: Batch, lease: timedelta) -> None:
    db.execute(_held(batch).values(due=_now + lease))


def holds(db: Connection, batch: Batch) -> bool:
    """Whether the batch may still be settled. If so, that stays true to the end of the transaction."""
    job_store.lock(db)
    return db.execute(_held(batch).where(_job_is_open).values(due=batches.c.due)).rowcount == 1


def settle(db: Connection, batch: Batch, counts: dict[str, int], output: object, incomplete: bool) -> bool:
    """End a batch that this transaction `holds`. Return whether it was its job's last."""
    state = "failed" if batch.exhausted or incomplete else "done"
    db.execute(_held(batch).values(state=state, token=None, due=None, counts=counts, output=output))
    job_store.add_progress(db, batch.job_id, batch.size, counts)
    unsettled = (batches.c.job_id == batch.job_id) & batches.c.state.in_(("queued", "running"))
    return db.scalar(select(batches.c.id).where(unsettled).limit(1)) is None


def release(db: Connection, batch: Batch, error: str) -> list[Call]:
    """Queue a batch again after a failed attempt."""
    if db.execute(_held(batch).values(**_queued(), error=storable(error))).rowcount == 0:
        return []
    return _calls(db, batches.c.id == batch.id)


def refund(db: Connection, batch: Batch) -> None:
    """Take back an attempt that ended through no fault of the batch. A sweep sends it again."""
    db.execute(_held(batch).values(**_queued()))
    unsettled = update(batches).where(batches.c.id == batch.id, batches.c.state.in_(("queued", "running")))
    db.execute(unsettled.values(attempts=func.greatest(batches.c.attempts - 1, 0)))


def halve(db: Connection, batch: Batch) -> list[Call]:
    """Make two of a batch that this transaction `holds`. A half gets one attempt; a single record, two."""
    middle = len(batch.record_ids) // 2
    first, second = (
        {"record_ids": number_array(ids), "size": len(ids), "attempts": MAX_ATTEMPTS - 1 - (len(ids) == 1)}
        for ids in (batch.record_ids[:middle], batch.record_ids[middle:])
    )
    db.execute(_held(batch).values(**_queued(), **first))
    shared = {"job_id": batch.job_id, "number": batch.number, "spec": batch.spec, "error": batch.error}
    new = insert(batches).values(**_queued(), **second, **shared).returning(batches.c.id)
    return _calls(db, batches.c.id.in_((batch.id, db.scalar(new))))


def outputs(db: Connection, job_id: int) -> Sequence[Any]:
    return db.scalars(select(batches.c.output).where(batches.c.job_id == job_id).order_by(batches.c.id)).all()


def unembedded(db: Connection, batch: Batch) -> dict[int, str]:
    """Those of an extraction batch's records that its embed job gave up on, each with the last error."""
    needed = select(needs.c.needed_id).where(needs.c.job_id == batch.job_id)
    query = select(func.unnest(batches.c.record_ids), batches.c.error).join(jobs)
    query = query.where(jobs.c.id.in_(needed), jobs.c.kind == "embed", batches.c.state != "done")
    ours = set(batch.record_ids)
    return {record_id: error for record_id, error in db.execute(query) if record_id in ours}


def end_expired_leases(db: Connection) -> int:
    expired = select(batches.c.id).where(batches.c.state == "running", batches.c.due < _now)
    error = "its worker died, or ran past the time limit"
    ended = update(batches).where(batches.c.id.in_(expired.with_for_update(skip_locked=True)))
    return db.execute(ended.values(state="queued", token=None, error=error)).rowcount


def overdue(db: Connection) -> list[Call]:
    """Queued batches whose messages should be in Redis by now."""
    return _calls(db, batches.c.due < _now)


def note_sent(db: Connection, sent: Iterable[Call]) -> None:
    ours = among(batches.c.id, (call.batch_id for call in sent))
    queued = select(batches.c.id).where(ours, batches.c.state == "queued").with_for_update(skip_locked=True)
    db.execute(update(batches).where(batches.c.id.in_(queued)).values(due=_now + DELIVERY))


def _calls(db: Connection, condition: ColumnElement[bool]) -> list[Call]:
    query = select(batches.c.id, jobs.c.id, batches.c.number, jobs.c.kind, jobs.c.queue, jobs.c.title).join(jobs)
    query = query.where(condition, batches.c.state == "queued", jobs.c.state.in_(OPEN))
    return [Call(*row) for row in db.execute(query.order_by(batches.c.id))]


def _held(batch: Batch) -> Update:
    return update(batches).where(batches.c.id == batch.id, batches.c.token == batch.token)


def _queued() -> dict[str, Any]:
    return {"state": "queued", "token": None, "due": _now + DELIVERY}
