"""Evaluation: stored results against the authors' keywords. Batches are tallied apart, and then added up."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from keymill.api.scoring import answer_of, trained_on
from keymill.db import batches, jobs, outputs, records
from keymill.db.batches import Batch
from keymill.db.collections import Pick
from keymill.db.database import Database
from keymill.evaluation.comparing import Entrant, make_report
from keymill.evaluation.protocol import Protocol
from keymill.evaluation.tally import Tally
from keymill.models.recipe import Recipe
from keymill.workers import extract, ranking
from keymill.workers.fit import Library
from keymill.workers.kinds import JobError, Outcome, Write

DIVISIBLE = False
TOP = 15
"""The largest k that is scored."""


class Spec(Struct, frozen=True):
    data: str
    library: str | None
    removed: int
    """Evaluated papers that were taken out of the library."""
    extractions: list[tuple[Recipe, int]]


def without_evaluated(db: Connection, library: Sequence[Pick], evaluated: Sequence[Pick]) -> tuple[list[Pick], int]:
    """The library without anything like an evaluated paper, and the number of papers that it lost."""
    fingerprints = records.fingerprints(db, {pick.record_id for pick in evaluated})
    leaks = records.with_fingerprint(db, {pick.record_id for pick in library}, fingerprints)
    return [pick for pick in library if pick.record_id not in leaks], len(leaks)


def submit(
    db: Connection,
    selection: str,
    picks: Sequence[Pick],
    recipes: Sequence[Recipe],
    library: Library,
    *,
    explicit: bool,
    removed: int,
) -> int:
    pinned = [(recipe, extract.pin_encoder(recipe)) for recipe in recipes]
    needed = [extract.submit(db, selection, picks, *method, library, requested=False) for method in pinned]
    spec = Spec(selection, library.name if explicit else None, removed, list(zip(recipes, needed, strict=True)))
    title = f"{', '.join(recipe.label for recipe in recipes)} on {selection}"
    title += f", library {library.name}" if explicit else ""
    return jobs.create(db, "evaluate", title, spec, list(ranking.slices(picks)), needed=needed)


def work(database: Database, batch: Batch) -> Write:
    with database.transaction() as db:
        spec = msgspec.json.decode(jobs.spec(db, batch.job_id), type=Spec)
        papers = records.read(db, batch.record_ids)
        ranked = [outputs.results_by_record(db, job_id, batch.record_ids) for _, job_id in spec.extractions]
    for recipe, _ in spec.extractions:
        ranking.check_plugins(recipe)
    in_order = [papers[record_id] for record_id in batch.record_ids]
    answers = [[answer_of(results[record_id]) for record_id in batch.record_ids] for results in ranked]
    tally = Tally.of(Protocol(), in_order, answers, [trained_on(recipe, in_order) for recipe, _ in spec.extractions])
    scored = sum(bool(paper.keywords) for paper in papers.values())
    failed = {record_id for results in ranked for record_id, r in results.items() if r.status == "failed"}
    counts = {"scored": scored, "without keywords": batch.size - scored, "failed": len(failed)}
    return lambda db: Outcome(counts, tally)


def give_up(database: Database, batch: Batch) -> Write:
    raise JobError(f"scoring failed every time ({batch.error})")


def conclude(db: Connection, job: jobs.Job) -> str | None:
    spec = msgspec.json.decode(jobs.spec(db, job.id), type=Spec)
    tally = Tally.total(msgspec.convert(batches.outputs(db, job.id), list[Tally]))
    entrants = [Entrant.of(recipe) for recipe, _ in spec.extractions]
    report = make_report(Protocol(), entrants, tally, data=spec.data, library=spec.library, removed=spec.removed)
    outputs.add_report(db, job.id, report)
    return None
