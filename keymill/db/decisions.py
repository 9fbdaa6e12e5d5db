"""What reviewers decided about phrases. A decision belongs to an entry, whose id outlasts edits of its file."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from keymill.db.bulk import among
from keymill.db.tables import batches, decisions, entries, job_entries, papers, records, sources
from keymill.papers import Identity


class Decision(Struct, frozen=True):
    source: str
    id: str
    """The entry's key in its file."""
    phrase: str
    accepted: bool


def gist(phrase: str) -> str:
    """Letter case, punctuation and a plural do not make another phrase."""
    from keymill.text.terms import singular_words  # It loads NumPy, which listing jobs should not.

    return " ".join(singular_words(phrase))


def put(db: Connection, source_id: int, entry_id: int, phrase: str, accepted: bool | None) -> None:
    """None takes a decision back."""
    if accepted is None:
        db.execute(delete(decisions).where(decisions.c.entry_id == entry_id, decisions.c.gist == gist(phrase)))
        return
    verdict = {"phrase": phrase, "accepted": accepted}
    row = insert(decisions).values(source_id=source_id, entry_id=entry_id, gist=gist(phrase), **verdict)
    db.execute(row.on_conflict_do_update(index_elements=["entry_id", "gist"], set_=verdict))


def of_entry(db: Connection, entry_id: int) -> list[Decision]:
    return _read(db, decisions.c.entry_id == entry_id)


def of_sources(db: Connection, source_ids: Iterable[int]) -> list[Decision]:
    return _read(db, among(decisions.c.source_id, source_ids))


def accepted(db: Connection, source_ids: Iterable[int], *, by_paper: bool) -> dict[int, tuple[str, ...]]:
    """The accepted phrases, by the id of the present record of their paper, or else of their entry."""
    query = select((papers if by_paper else entries).c.record_id, decisions.c.phrase)
    query = query.select_from(decisions.join(entries, entries.c.id == decisions.c.entry_id).join(papers))
    query = query.where(decisions.c.accepted, among(decisions.c.source_id, source_ids)).order_by(decisions.c.id)
    found = defaultdict[int, list[str]](list)
    for record_id, phrase in db.execute(query):
        found[record_id].append(phrase)
    return {record_id: tuple(dict.fromkeys(phrases)) for record_id, phrases in found.items()}


def present_entry(db: Connection, line: Any, identity: Identity) -> int | None:
    """The entry that a row of `job_entries` was made from, even if it was edited since. A key alone proves nothing."""
    ours = select(entries.c.id, entries.c.identity).where(entries.c.source_id == line.source_id)
    alike = entries.c.first_key == (identity.keys[0] if identity.keys else None)
    if unchanged := db.scalar(ours.where(alike, entries.c.record_id == line.own_record_id)):
        return int(unchanged)
    wanted = identity.doi, identity.title, identity.body
    found = [
        entry_id
        for entry_id, present in db.execute(ours.where(entries.c.key == line.key))
        if any(old and old == new for old, new in zip(wanted, present, strict=False))
    ]
    return found[0] if len(found) == 1 else None


def next_without_keywords(db: Connection, job_id: int, position: int) -> int | None:
    has_keywords = select(records.c.has_keywords).where(records.c.id == job_entries.c.own_record_id).scalar_subquery()
    later = select(job_entries.c.position).where(job_entries.c.job_id == job_id, job_entries.c.position > position)
    found: int | None = db.scalar(later.where(~has_keywords).order_by(job_entries.c.position).limit(1))
    return found


def whole_files(db: Connection, source_ids: Iterable[int]) -> tuple[list[Any], list[Any]]:
    """The specs of the batches that brought the files' newest copies, and each entry's record id and line."""
    ids = list(source_ids)
    copies = select(batches.c.spec).join_from(sources, batches, batches.c.id == sources.c.newest_batch)
    lines = select(entries.c.record_id, entries.c.line).where(among(entries.c.source_id, ids))
    return (
        list(db.scalars(copies.where(among(sources.c.id, ids)).order_by(sources.c.id))),
        list(db.execute(lines.order_by(entries.c.source_id, entries.c.position))),
    )


def accepted_counts(db: Connection) -> dict[int, int]:
    """By source."""
    query = select(decisions.c.source_id, func.count()).where(decisions.c.accepted).group_by(decisions.c.source_id)
    return dict(db.execute(query).all())


def _read(db: Connection, condition: ColumnElement[bool]) -> list[Decision]:
    query = select(sources.c.path, entries.c.key, decisions.c.phrase, decisions.c.accepted).where(condition)
    query = query.select_from(decisions.join(sources).join(entries, entries.c.id == decisions.c.entry_id))
    return [Decision(*row) for row in db.execute(query.order_by(sources.c.id, entries.c.position, decisions.c.id))]
