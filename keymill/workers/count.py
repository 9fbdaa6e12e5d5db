"""Counting: the first half of a large library's fit. A batch counts one shard, and the fit merges them all."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import TYPE_CHECKING, cast

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from keymill.db import jobs, records, tables
from keymill.db.batches import Batch
from keymill.db.bulk import get_bytes, put_bytes
from keymill.db.database import Database
from keymill.errors import KeymillError, ServiceError
from keymill.models.recipe import Recipe
from keymill.records import Record
from keymill.workers.kinds import JobError, Outcome, Write
from keymill.workers.ranking import check_plugins

if TYPE_CHECKING:
    from keymill.models.counting import CountingMethod

DIVISIBLE = False

Accepted = Mapping[int, Sequence[str]]


class Spec(Struct, frozen=True):
    recipe: Recipe
    key: str
    """The fit's."""


def submit(
    db: Connection, title: str, recipe: Recipe, key: str, record_ids: Sequence[int], accepted: Accepted
) -> int | None:
    """None if the library is one shard, or the method cannot be fitted in parts."""
    import numpy as np

    from keymill.models.counting import CountingMethod
    from keymill.models.library import KeyLists, families, shard_bounds

    if not record_ids or not isinstance(method := recipe.build(), CountingMethod) or method.trained:
        return None
    parts = [
        (np.array(ids), np.array(characters), KeyLists.of(fingerprints))
        for ids, characters, fingerprints in records.outlines(db, record_ids)
    ]
    family = families(KeyLists.chain([part[2] for part in parts]))
    order = np.argsort(family, kind="stable")
    ids, characters = (np.concatenate(column)[order] for column in list(zip(*parts, strict=True))[:2])
    bounds = shard_bounds(family[order], characters)
    if len(bounds) <= 2:
        return None
    shards = [shard(ids[start:end].tolist(), accepted) for start, end in pairwise(bounds)]
    return jobs.create(db, "count", title, Spec(recipe, key), shards, queue="fit", requested=False)


def shard(record_ids: Sequence[int], accepted: Accepted) -> jobs.Slice:
    """The batch holds its papers' accepted keywords, so that a later decision cannot change a submitted fit."""
    return jobs.Slice(len(record_ids), tuple(record_ids), {n: accepted[n] for n in record_ids if n in accepted} or None)


def papers(database: Database, batch: Batch) -> Iterator[Record]:
    """A batch's library, with the accepted keywords beside the authors'."""
    accepted = msgspec.convert(batch.spec or {}, dict[int, tuple[str, ...]], str_keys=True)
    for record_id, record in zip(batch.record_ids, records.stream(database, batch.record_ids), strict=True):
        added = accepted.get(record_id)
        yield msgspec.structs.replace(record, keywords=(*record.keywords, *added)) if added else record


def work(database: Database, batch: Batch) -> Write:
    from keymill.models.library import Papers
    from keymill.models.packing import pack

    with database.transaction() as db:
        spec = msgspec.json.decode(jobs.spec(db, batch.job_id), type=Spec)
    with learning(spec.recipe):
        counted = pack(_method(spec.recipe).count(Papers.of(list(papers(database, batch)))))

    def write(db: Connection) -> Outcome:
        put_bytes(db, tables.libraries, key := f"{spec.key}/{batch.id}", counted)
        return Outcome({"counted": batch.size}, key)

    return write


def give_up(database: Database, batch: Batch) -> Write:
    raise JobError(f"counting failed every time ({batch.error})")


def conclude(db: Connection, job: jobs.Job) -> str | None:
    return None


def merge(database: Database, recipe: Recipe, keys: Sequence[str]) -> bytes:
    """The fit, from the shards under these keys."""
    from keymill.models.packing import pack, unpack

    method = _method(recipe)

    def load(key: str) -> Struct:
        with database.transaction() as db:
            data = get_bytes(db, tables.libraries, key)
        if not data:
            raise JobError("the library's counts were removed before they were merged; submit a new job")
        return unpack(data, method.counted)

    return pack(method.merge(map(load, keys)))


@contextmanager
def learning(recipe: Recipe) -> Iterator[None]:
    """What a method can explain would be the same at another attempt, so it fails the job."""
    check_plugins(recipe)
    try:
        yield
    except ServiceError:
        raise
    except KeymillError as error:
        raise JobError(error) from error


def _method(recipe: Recipe) -> "CountingMethod":
    return cast("CountingMethod", recipe.build())
