"""Extraction: a result for each selected paper. A batch is about a second of ranking."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from sqlalchemy import Connection
from xxhash import xxh3_128_hexdigest

from keymill import __version__
from keymill.db import jobs, outputs, records, tables
from keymill.db.batches import Batch
from keymill.db.bulk import get_bytes
from keymill.db.collections import Pick
from keymill.db.database import Database
from keymill.models.recipe import Recipe
from keymill.models.saved import Model
from keymill.records import Result
from keymill.workers import fit
from keymill.workers.kinds import JobError, Outcome, Write

if TYPE_CHECKING:
    from keymill.models.ranker import Ranker

DIVISIBLE = True
_BATCH_PAPERS = 2000
_BATCH_CHARACTERS = 1_500_000


class Spec(Struct, frozen=True):
    recipe: Recipe
    fit_key: str | None


def submit(
    db: Connection,
    selection: str,
    picks: Sequence[Pick],
    recipe: Recipe,
    library: fit.Library | Model,
    *,
    requested: bool,
) -> int:
    """An extraction that only another job has asked for may be one that exists."""
    needed, fit_key = [], None
    title = f"{recipe.label} on {selection}"
    if isinstance(library, Model):
        title += ", saved model"
        fit_key = fit.keep(db, library)
    elif recipe.learns:
        title += f", library {library.name}" if library.name != selection else ""
        if library.record_ids:
            fit_job, fit_key = fit.submit(db, recipe, library)
            needed.append(fit_job)
    spec = Spec(recipe, fit_key)
    key = xxh3_128_hexdigest(msgspec.json.encode([__version__, spec, picks], order="sorted"))
    if not requested and (job_id := jobs.reusable(db, key)):
        return job_id
    job_id = jobs.create(db, "extract", title, spec, list(slices(picks)), needed=needed, key=key, requested=requested)
    outputs.pin_entries(db, job_id, picks)
    return job_id


def slices(picks: Sequence[Pick]) -> Iterator[jobs.Slice]:
    """Each paper once, in batches."""
    ids: list[int] = []
    characters = 0
    for record_id, length in {pick.record_id: pick.characters for pick in picks}.items():
        if ids and (len(ids) == _BATCH_PAPERS or characters + length > _BATCH_CHARACTERS):
            yield jobs.Slice(len(ids), tuple(ids))
            ids, characters = [], 0
        ids.append(record_id)
        characters += length
    yield jobs.Slice(len(ids), tuple(ids))


def work(database: Database, batch: Batch) -> Write:
    with database.transaction() as db:
        spec = jobs.spec(db, batch.job_id)
    ranker = _ranker(database, spec)
    return _writer(batch, ranker.rank(list(records.stream(database, batch.record_ids))))


def give_up(database: Database, batch: Batch) -> Write:
    message = f"ranking it failed every time ({batch.error}); `keymill retry {batch.job_id}` tries again"
    blamed = records.stream(database, batch.record_ids)
    return _writer(batch, [Result(record.id, record.title, "failed", (), message) for record in blamed])


def conclude(db: Connection, job: jobs.Job) -> str | None:
    return "no record could be ranked" if job.counts.get("failed") == job.total else None


@lru_cache(maxsize=3)
def _ranker(database: Database, spec_json: str) -> "Ranker":
    from keymill.models.ranker import Ranker

    spec = msgspec.json.decode(spec_json, type=Spec)
    with database.transaction() as db:
        fitted = get_bytes(db, tables.libraries, spec.fit_key) if spec.fit_key else None
    try:
        return Ranker(spec.recipe, fitted)
    except MemoryError:
        raise
    except Exception as error:  # No record is at fault, so halving the batch would only repeat it.
        raise JobError(f"a worker cannot load {spec.recipe.label}: {error}") from error


def _writer(batch: Batch, results: Sequence[Result]) -> Write:
    def write(db: Connection) -> Outcome:
        outputs.add_results(db, batch.job_id, zip(batch.record_ids, results, strict=True))
        return Outcome(dict(Counter[str](result.status for result in results)))

    return write
