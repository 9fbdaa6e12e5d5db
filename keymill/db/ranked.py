"""Which papers have been given keyphrases already."""

from collections.abc import Callable

from sqlalchemy import Connection, Text, cast, select

from keymill.db.bulk import among
from keymill.db.jobs import ACTIVE, State
from keymill.db.tables import job_entries, jobs, results


def record_ids(db: Connection, alike: Callable[[str], bool]) -> set[int]:
    """The records that users' extractions with such a spec have ranked, or are about to."""
    candidates = select(jobs.c.id, cast(jobs.c.spec, Text)).where(
        jobs.c.kind == "extract", jobs.c.requested, jobs.c.state.in_((*ACTIVE, State.DONE))
    )
    ids = [job_id for job_id, spec in db.execute(candidates) if alike(spec)]
    pinned = select(job_entries.c.job_id, job_entries.c.record_id).where(among(job_entries.c.job_id, ids))
    failed = select(results.c.job_id, results.c.record_id).where(among(results.c.job_id, ids))
    good = pinned.except_(failed.where(results.c.status == "failed")).subquery()
    return set(db.scalars(select(good.c.record_id).execution_options(yield_per=20_000)))
