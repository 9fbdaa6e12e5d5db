"""Large files between their submission and their filing. A source has at most one plan under way."""

import struct
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import islice
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, func, insert, select, update

from keymill.db import entries, filing, jobs, tables
from keymill.db.bulk import among, copy_values, number_array
from keymill.db.filing import Arrival, Step
from keymill.db.tables import batches, deliveries, parts

PARTS_AT_A_TIME = 3

_encode = msgspec.msgpack.encode
_arrivals = msgspec.msgpack.Decoder(list[Arrival]).decode
_steps = msgspec.msgpack.Decoder(list[Step | None]).decode


def add(db: Connection, source_id: int, pieces: Iterable[bytes]) -> tuple[int, list[int]]:
    """Store a file's parts. Return the delivery's id, and their sizes."""
    new = insert(deliveries).values(source_id=source_id, unread=0, planned=False, counts={})
    delivery: int = db.execute(new.returning(deliveries.c.id)).scalar_one()
    sizes = []
    for number, piece in enumerate(pieces):
        copy_values(db, parts, delivery_id=struct.pack("!q", delivery), number=struct.pack("!i", number), data=piece)
        sizes.append(len(piece))
    _set(db, delivery, unread=len(sizes))
    return delivery, sizes


def assign(db: Connection, ids: Iterable[int], job_id: int) -> None:
    db.execute(update(deliveries).where(among(deliveries.c.id, ids)).values(job_id=job_id))


def data(db: Connection, delivery: int, number: int) -> bytes:
    found: bytes = db.execute(select(parts.c.data).where(_part(delivery, number))).scalar_one()
    return found


def note_read(db: Connection, delivery: int, number: int, batch_id: int, arrivals: Sequence[Arrival]) -> bool:
    """Put a part's arrivals in the place of its data. Return whether it was the last to be read."""
    record_ids = number_array(arrival.record_id for arrival in arrivals)
    read = update(parts).where(_part(delivery, number))
    db.execute(read.values(data=None, arrivals=_encode(arrivals), record_ids=record_ids))
    counted = update(deliveries).where(deliveries.c.id == delivery)
    counted = counted.values(unread=deliveries.c.unread - 1, batch_id=batch_id)
    return not db.scalar(counted.returning(deliveries.c.unread))


def file_some(db: Connection, delivery: int, source_id: int) -> tuple[dict[str, int], bool]:
    """File a few parts, first those of an active job's copy. Return own counts, and whether all is filed."""
    collection_id = entries.lock_collection(db, source_id)
    ours = deliveries.c.id == delivery
    is_planned = db.scalar(select(deliveries.c.planned).where(ours))
    with nullcontext() if is_planned else _replacing_stopped(db, collection_id, source_id):
        if (begun := _begun(db, source_id)) is None and not is_planned:
            _plan(db, begun := delivery, source_id)
        if begun and (begun == delivery or not is_planned):
            _file_parts(db, begun, collection_id, source_id)
    counts = db.execute(select(deliveries.c.counts).where(ours)).scalar_one()
    _set(db, delivery, counts={})
    return counts, db.execute(delete(deliveries).where(ours, ~_has_parts)).rowcount == 1


def file_at_once(db: Connection, source_id: int, batch_id: int, arrivals: Sequence[Arrival]) -> dict[str, int]:
    """File a small file."""
    if not arrivals:
        return {}
    collection_id = entries.lock_collection(db, source_id)
    with _replacing_stopped(db, collection_id, source_id):
        while begun := _begun(db, source_id):
            _file_parts(db, begun, collection_id, source_id)
        steps = filing.plan(db, source_id, batch_id, lambda: arrivals)
        return filing.file(db, collection_id, source_id, zip(arrivals, steps, strict=True))


_has_parts = select(parts.c.number).where(parts.c.delivery_id == deliveries.c.id).exists()


def _begun(db: Connection, source_id: int) -> int | None:
    planned = select(deliveries.c.id).where(deliveries.c.source_id == source_id, deliveries.c.planned)
    found: int | None = db.scalar(planned.where(_has_parts))
    return found


@contextmanager
def _replacing_stopped(db: Connection, collection_id: int, source_id: int) -> Iterator[None]:
    """Drop what a stopped job has left of its plan. Its batch is settled last, as that locks all jobs."""
    stopped = select(tables.jobs.c.id).where(tables.jobs.c.state.not_in(jobs.ACTIVE))
    ours = deliveries.c.id == _begun(db, source_id)
    if not (left := db.execute(select(deliveries).where(ours, deliveries.c.job_id.in_(stopped))).first()):
        yield
        return
    dropped = db.scalars(delete(parts).where(parts.c.delivery_id == left.id).returning(parts.c.edited))
    # Papers were merged without the entries that the plan was yet to replace.
    unreplaced = among(tables.entries.c.id, (entry_id for edited in dropped for entry_id in edited))
    paper_ids = set(db.scalars(select(tables.entries.c.paper_id).where(unreplaced)))
    filing.merge_again(db, entries.of_similar_papers(db, collection_id, set(), paper_ids))
    yield
    jobs.lock(db)
    its = (batches.c.job_id == left.job_id) & (batches.c.spec["delivery"].as_integer() == left.id)
    undone = update(batches).where(its, batches.c.state != "done", batches.c.job_id.in_(stopped))
    if db.execute(undone.values(state="done", token=None, due=None)).rowcount:
        jobs.add_progress(db, left.job_id, 0, left.counts)
        why = "another ingestion has replaced a file that it had filed in part"
        db.execute(update(tables.jobs).where(tables.jobs.c.id == left.job_id).values(message=why))


def _plan(db: Connection, delivery: int, source_id: int) -> None:
    lengths = select(parts.c.number, func.cardinality(parts.c.record_ids)).where(parts.c.delivery_id == delivery)
    numbered = db.execute(lengths.order_by(parts.c.number)).all()

    def arrivals() -> Iterator[Arrival]:
        for number, _ in numbered:
            yield from _arrivals(db.execute(select(parts.c.arrivals).where(_part(delivery, number))).scalar_one())

    batch_id = db.execute(select(deliveries.c.batch_id).where(deliveries.c.id == delivery)).scalar_one()
    steps = filing.plan(db, source_id, batch_id, arrivals)
    for number, length in numbered:
        its = list(islice(steps, length))
        edited = number_array(step.entry_id for step in its if step and step.paper_id)
        db.execute(update(parts).where(_part(delivery, number)).values(steps=_encode(its), edited=edited))
    _set(db, delivery, planned=True)


def _file_parts(db: Connection, delivery: int, collection_id: int, source_id: int) -> None:
    ours = parts.c.delivery_id == delivery
    query = select(parts.c.number, parts.c.arrivals, parts.c.steps).where(ours)
    rows = db.execute(query.order_by(parts.c.number).limit(PARTS_AT_A_TIME)).all()
    db.execute(delete(parts).where(ours, parts.c.number <= rows[-1].number))

    def edited_later(entry_ids: list[int]) -> Iterable[int]:
        edited = select(func.unnest(parts.c.edited).label("id")).where(ours).subquery()
        return db.scalars(select(edited.c.id).where(among(edited.c.id, entry_ids))) if entry_ids else ()

    planned = (pair for row in rows for pair in zip(_arrivals(row.arrivals), _steps(row.steps), strict=True))
    counts = filing.file(db, collection_id, source_id, planned, edited_later)
    unheard = db.execute(select(deliveries.c.counts).where(deliveries.c.id == delivery)).scalar_one()
    _set(db, delivery, counts=dict(counts + Counter(unheard)))


def _part(delivery: int, number: int) -> Any:
    return (parts.c.delivery_id == delivery) & (parts.c.number == number)


def _set(db: Connection, delivery: int, **values: Any) -> None:
    db.execute(update(deliveries).where(deliveries.c.id == delivery).values(**values))
