"""From a user's selections to a stored job."""

from collections.abc import Callable, Sequence
from hashlib import sha256

import msgspec
from sqlalchemy import Connection

from keymill.api.predictions import Predictions
from keymill.api.sources import OnProblem
from keymill.db import collections, jobs, removal
from keymill.db.collections import Pick
from keymill.db.database import Database
from keymill.errors import InputError, KeymillError, UsageError
from keymill.evaluation.protocol import Protocol
from keymill.models.recipe import Recipe
from keymill.models.saved import Model
from keymill.workers import NO_LIBRARY, evaluate, extract, fit

Selections = str | Sequence[str]


class _KeyTakenError(Exception):
    """Undoes a job whose twin was stored first."""


def once(database: Database, key: str | None, request: object, create: Callable[[Connection], int]) -> int:
    """Create a job, unless the same request has already done so under this idempotency key."""
    if key is None:
        with database.transaction() as db:
            return create(db)
    if not (0 < len(key) <= 200 and key.isprintable()):
        raise UsageError("an idempotency key has 1 to 200 printable characters; use a UUID, for example")
    digest = sha256(msgspec.msgpack.encode(request, order="sorted")).hexdigest()
    try:
        with database.transaction() as db:
            if earlier := jobs.submitted(db, key):
                if earlier[1] != digest:
                    raise KeymillError(f"job {earlier[0]} has this idempotency key for another request; use a new key")
                return earlier[0]
            if not jobs.note_submission(db, key, digest, job_id := create(db)):
                raise _KeyTakenError
            return job_id
    except _KeyTakenError:
        return once(database, key, request, create)


def extraction(
    db: Connection, selection: str, recipe: Recipe, library: Selections | Model | None, only_new: bool
) -> int:
    removal.hold_off(db)
    picks = collections.pick(db, selection)
    if isinstance(library, Model):
        learned_from: fit.Library | Model = library
    else:
        learned_from = fit.Library.of(*((selection, picks) if library is None else _library(db, library)))
    return extract.submit(
        db, selection, picks, recipe, extract.pin_encoder(recipe), learned_from, requested=True, only_new=only_new
    )


def fitting(db: Connection, recipe: Recipe, library: Selections) -> int:
    removal.hold_off(db)
    job_id, _ = fit.submit(db, recipe, fit.Library.of(*_library(db, library)), requested=True)
    jobs.request(db, job_id)
    return job_id


def evaluation(
    db: Connection,
    selection: str,
    protocol: Protocol,
    recipes: Sequence[Recipe],
    files: Sequence[Predictions],
    library: Selections | None,
    on_stray: OnProblem,
) -> int:
    removal.hold_off(db)
    explicit = library is not None
    picks = collections.pick(db, selection)
    if not any(pick.has_keywords for pick in picks):
        raise InputError(f'no record of "{selection}" has keywords to score against; select others')
    predicted = evaluate.match(db, selection, picks, files, on_stray)
    name, kept, removed = selection, picks, 0
    if library is not None:
        name, everything = _library(db, library)
        kept, removed = evaluate.without_evaluated(db, everything, picks)
    learned_from = fit.Library.of(name, kept)
    return evaluate.submit(
        db, selection, picks, protocol, recipes, predicted, learned_from, explicit=explicit, removed=removed
    )


def _library(db: Connection, library: Selections) -> tuple[str, list[Pick]]:
    """The name and the entries of an explicit library."""
    selections = [library] if isinstance(library, str) else list(dict.fromkeys(library))
    if selections in ([], [NO_LIBRARY]):
        return NO_LIBRARY, []
    if NO_LIBRARY in selections:
        raise UsageError(f'the library "{NO_LIBRARY}" is empty, and cannot stand beside another; give one of them')
    return " + ".join(selections), [pick for text in selections for pick in collections.pick(db, text)]
