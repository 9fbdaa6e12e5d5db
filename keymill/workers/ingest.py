"""Ingestion: files into a collection. A batch is one file, or one of an archive's files."""

import os
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from keymill import formats
from keymill.db import collections, jobs, outputs, tables
from keymill.db.batches import Batch
from keymill.db.bulk import get_bytes, put_bytes, storable
from keymill.db.database import Database
from keymill.db.filing import Arrival, file_source
from keymill.errors import InputError
from keymill.records import Problem
from keymill.workers.kinds import Outcome, Write

DIVISIBLE = False
_READ = ("stored", "duplicate", "updated", "unchanged")


class Upload(Struct, frozen=True):
    """A batch's file."""

    key: str
    source_id: int
    source: str
    topic: str
    encoding: str | None
    columns: dict[str, str] = {}


def submit(
    database: Database,
    files: Sequence[Path],
    collection: str,
    topics: formats.Topics,
    encoding: str | None,
    columns: formats.Columns | None = None,
) -> int:
    """Copy the files into the database, one at a time, and queue their reading."""
    slices, problems = [], []
    for item in _load(files):
        if isinstance(item, Problem):
            problems.append(item)
            continue
        source, data = item
        key = sha256(data).hexdigest()
        with database.transaction() as db:
            put_bytes(db, tables.uploads, key, data)
            source_id, topic = collections.add_source(db, collection, source, storable(topics.of(source)))
        slices.append(jobs.Slice(len(data), spec=Upload(key, source_id, source, topic, encoding, dict(columns or {}))))
    if not slices:
        raise InputError("\n".join(map(str, problems)))

    title = f"{files[0].name if len(files) == 1 else f'{len(files):,} files'} into {collection}"
    counts = dict.fromkeys(_READ, 0) | {"unreadable": len(problems)}
    with database.transaction() as db:
        job_id = jobs.create(db, "ingest", title, {"collection": collection}, slices, counts=counts)
        outputs.add_problems(db, job_id, None, problems)
    return job_id


def work(database: Database, batch: Batch) -> Write:
    upload = msgspec.convert(batch.spec, Upload)
    with database.transaction() as db:
        data = get_bytes(db, tables.uploads, upload.key)
    arrivals, problems = [], []
    for item in formats.parse(
        upload.source, data, encoding=upload.encoding, topic=upload.topic, columns=upload.columns
    ):
        if isinstance(item, Problem):
            problems.append(item)
        else:
            arrivals.append(Arrival.of(item))
    return _writer(batch, upload, arrivals, problems)


def give_up(database: Database, batch: Batch) -> Write:
    upload = msgspec.convert(batch.spec, Upload)
    message = f"reading it failed every time ({batch.error}); `keymill retry {batch.job_id}` tries again"
    return _writer(batch, upload, [], [Problem(source=upload.source, message=message)])


def conclude(db: Connection, job: jobs.Job) -> str | None:
    return None if any(job.counts[name] for name in _READ) else "no entry could be read"


def _load(files: Sequence[Path]) -> Iterator[tuple[str, bytes] | Problem]:
    for file in files:
        # Whole paths tell two files of one name apart, from whichever folder they are ingested.
        source = "-" if str(file) == "-" else storable(os.path.abspath(file))  # noqa: PTH100
        if isinstance(data := formats.try_loading(file), Problem):
            yield Problem(source=source, message=storable(data.message))
        else:
            yield from formats.split(source, data)


def _writer(batch: Batch, upload: Upload, arrivals: list[Arrival], problems: list[Problem]) -> Write:
    def write(db: Connection) -> Outcome:
        counts = file_source(db, upload.source_id, batch.id, arrivals) if arrivals else {}
        outputs.add_problems(db, batch.job_id, batch.id, problems)
        return Outcome({**counts, "unreadable": len(problems)})

    return write
