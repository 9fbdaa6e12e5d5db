"""Versions of records. They are written once and never changed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Self

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, Text, cast, select
from xxhash import xxh3_64_intdigest

from keymill import papers
from keymill.db.bulk import among, copy_rows
from keymill.db.database import Database
from keymill.db.tables import records
from keymill.records import Record

_decode = msgspec.json.Decoder(Record).decode
_ROWS_PER_READ = 2000


class Version(Struct, frozen=True, gc=False):
    """A record that is ready to be stored."""

    record: Record
    digest: int
    fingerprints: tuple[int, ...]
    content: str

    @classmethod
    def of(cls, record: Record) -> Self:
        """The line is left out, since an entry that only moves in its file is unchanged."""
        content = msgspec.json.encode(msgspec.structs.replace(record, line=0))
        digest = xxh3_64_intdigest(content) - (1 << 63)
        return cls(record, digest, tuple(papers.fingerprints(record)), content.decode())


def add(db: Connection, versions: Mapping[int, Version]) -> None:
    def row(record_id: int, version: Version) -> tuple[object, ...]:
        record = version.record
        characters = len(record.title) + len(record.abstract) + len(record.text)
        facts = characters, bool(record.abstract or record.text), bool(record.keywords)
        return record_id, version.digest, *facts, version.fingerprints, version.content

    copy_rows(db, records, (row(*item) for item in versions.items()))


def read(db: Connection, ids: Iterable[int]) -> dict[int, Record]:
    return dict(each(db, ids))


def each(db: Connection, ids: Iterable[int]) -> Iterator[tuple[int, Record]]:
    """The records with their ids, in any order, without holding them all."""
    wanted = iter(sorted(ids))
    while some := list(islice(wanted, _ROWS_PER_READ)):
        query = select(records.c.id, cast(records.c.content, Text)).where(among(records.c.id, some))
        yield from ((record_id, _decode(content)) for record_id, content in db.execute(query).all())


def stream(database: Database, ids: Sequence[int]) -> Iterator[Record]:
    """The records in the order of `ids`, read a few at a time."""
    for start in range(0, len(ids), _ROWS_PER_READ):
        some = ids[start : start + _ROWS_PER_READ]
        with database.transaction() as db:
            found = read(db, some)
        yield from map(found.__getitem__, some)


def outlines(
    db: Connection, ids: Sequence[int]
) -> Iterator[tuple[tuple[int, ...], tuple[int, ...], tuple[list[int], ...]]]:
    """Some records at a time: their ids, their numbers of characters, and their fingerprints."""
    query = select(records.c.id, records.c.characters, records.c.fingerprints).where(among(records.c.id, ids))
    for rows in db.execute(query.execution_options(yield_per=10 * _ROWS_PER_READ)).partitions():
        some, characters, fingerprints = zip(*rows, strict=True)
        yield some, characters, fingerprints


def with_fingerprint(db: Connection, ids: Iterable[int], wanted: set[int]) -> set[int]:
    """Those of the records that have one of the wanted fingerprints."""
    query = select(records.c.id, records.c.fingerprints).where(among(records.c.id, ids))
    rows = db.execute(query.execution_options(yield_per=10 * _ROWS_PER_READ))
    return {record_id for record_id, own in rows if not wanted.isdisjoint(own)}


def without_title_or_abstract(db: Connection, ids: Iterable[int]) -> list[int]:
    """Those of the records that have a text, but not both of these parts. Empty fields are not stored."""
    content = cast(records.c.content, Text)
    both = content.contains('"title":') & content.contains('"abstract":')
    return list(db.scalars(select(records.c.id).where(among(records.c.id, ids), records.c.has_abstract, ~both)))
