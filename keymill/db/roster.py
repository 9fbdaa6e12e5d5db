"""Which workers are alive, which queues they serve, and how much those hold."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec import Struct
from sqlalchemy import Connection, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from keymill.db.jobs import OPEN
from keymill.db.tables import batches, jobs, workers


class Queue(Struct, frozen=True):
    name: str
    waiting: int
    running: int
    workers: int


class Worker(Struct, frozen=True):
    name: str
    queues: list[str]


class Overdue(Struct, frozen=True):
    """A batch whose lease has run out, and which no sweep has taken back yet."""

    job: int
    batch: int
    queue: str
    attempts: int
    seconds: int


class Load(Struct, frozen=True):
    queues: list[Queue]
    workers: list[Worker]
    overdue: list[Overdue]


def sign_in(db: Connection, name: str, queues: Sequence[str], lasting: timedelta) -> None:
    values = {"queues": list(queues), "expires": func.now() + lasting}
    db.execute(insert(workers).values(name=name, **values).on_conflict_do_update(index_elements=["name"], set_=values))


def sign_out(db: Connection, name: str) -> None:
    """Remove this worker, and any that died without doing so."""
    db.execute(delete(workers).where((workers.c.name == name) | (workers.c.expires < func.now())))


def load(db: Connection, queues: Sequence[str]) -> Load:
    present = select(workers.c.name, workers.c.queues).where(workers.c.expires > func.now()).order_by(workers.c.name)
    alive = [Worker(*row) for row in db.execute(present)]
    of_open_jobs = select().select_from(batches.join(jobs)).where(jobs.c.state.in_(OPEN))
    sizes = of_open_jobs.add_columns(jobs.c.queue, batches.c.state, func.count()).group_by("queue", batches.c.state)
    size = {(queue, state): number for queue, state, number in db.execute(sizes)}
    late = of_open_jobs.add_columns(
        jobs.c.id, batches.c.id, jobs.c.queue, batches.c.attempts, func.now() - batches.c.due
    )
    late = late.where(batches.c.state == "running", batches.c.due < func.now()).order_by(batches.c.id)
    return Load(
        [
            Queue(
                name,
                size.get((name, "queued"), 0),
                size.get((name, "running"), 0),
                sum(name in w.queues for w in alive),
            )
            for name in queues
        ],
        alive,
        [
            Overdue(job, batch, queue, tries, int(by.total_seconds()))
            for job, batch, queue, tries, by in db.execute(late)
        ],
    )


def served_queues(db: Connection) -> set[str]:
    return set(db.scalars(select(func.unnest(workers.c.queues)).where(workers.c.expires > func.now())))
