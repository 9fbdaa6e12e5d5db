"""Which workers are alive, and which queues they serve."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from keymill.db.tables import workers


def sign_in(db: Connection, name: str, queues: Sequence[str], lasting: timedelta) -> None:
    values = {"queues": list(queues), "expires": func.now() + lasting}
    db.execute(insert(workers).values(name=name, **values).on_conflict_do_update(index_elements=["name"], set_=values))


def sign_out(db: Connection, name: str) -> None:
    """Remove this worker, and any that died without doing so."""
    db.execute(delete(workers).where((workers.c.name == name) | (workers.c.expires < func.now())))


def served_queues(db: Connection) -> set[str]:
    return set(db.scalars(select(func.unnest(workers.c.queues)).where(workers.c.expires > func.now())))
