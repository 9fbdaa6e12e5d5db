"""What an explore job leaves: an extraction's phrases and topics, each with its papers."""

from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, select

from keymill.db.bulk import copy_rows, storable
from keymill.db.tables import subjects

Kind = Literal["all", "phrase", "topic"]
"""There is one subject of the kind "all", which counts every paper."""


class Subject(Struct, frozen=True):
    kind: Kind
    number: int
    """From 1: phrases by their number of papers, and topics each after its parent."""
    parent: int
    """0 for none."""
    name: str
    papers: int
    years: dict[int, int]
    """The number of papers of each year."""


def add(db: Connection, job_id: int, found: Iterable[tuple[Subject, Sequence[int]]]) -> None:
    """Each subject comes with its papers' positions in the extraction."""
    rows = (
        (job_id, s.kind, s.number, s.parent, storable(s.name), s.papers, msgspec.json.encode(s.years).decode(), (*at,))
        for s, at in found
    )
    copy_rows(db, subjects, rows)


def read(db: Connection, job_id: int, kind: Kind, start: int, most: int, search: str = "") -> list[Subject]:
    query = select(*(subjects.c[name] for name in Subject.__struct_fields__))
    query = query.where(subjects.c.job_id == job_id, subjects.c.kind == kind).order_by(subjects.c.number)
    if search:
        query = query.where(subjects.c.name.icontains(storable(search), autoescape=True)).offset(start)
    else:
        query = query.where(subjects.c.number > start)
    rows = db.execute(query.limit(most)).all()
    return msgspec.convert(rows, list[Subject], from_attributes=True, str_keys=True)


def positions(db: Connection, job_id: int, subject: Subject, start: int, most: int) -> list[int]:
    query = select(subjects.c.positions[start + 1 : start + most]).where(subjects.c.job_id == job_id)
    return list(db.scalar(query.where(subjects.c.kind == subject.kind, subjects.c.number == subject.number)) or ())
