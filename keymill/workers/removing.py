"""A removal from start to end: rehearsed, confirmed, and done in one transaction."""

from collections.abc import Callable

from msgspec import Struct
from sqlalchemy import Connection

from keymill import settings
from keymill.db import leftovers, removal
from keymill.db.database import Database
from keymill.db.jobs import Job
from keymill.db.leftovers import Amount
from keymill.errors import KeymillError


class Removal(Struct, frozen=True):
    """What went, or would go."""

    jobs: list[Job]
    counts: dict[str, int]
    """A collection's files, entries and papers."""
    data: dict[str, Amount]
    """What nothing needs any longer, by kind."""

    def __bool__(self) -> bool:
        return bool(self.jobs or self.counts or self.data)


Confirm = Callable[[Removal], bool]
Step = Callable[[Connection], tuple[list[Job], dict[str, int]]]


def remove(database: Database, step: Step, confirm: Confirm | None, *, caches: bool = False) -> Removal | None:
    """No lock is held while `confirm` decides, so the removal is checked again afterwards."""

    def attempt(db: Connection, rehearsal: bool) -> Removal:
        removal.begin(db)
        jobs, counts = step(db)
        data = leftovers.sweep(db, with_vectors=caches, only_count=rehearsal)
        if caches:
            data["cache files"] = _clear_files(rehearsal)
        return Removal(jobs, counts, {name: amount for name, amount in data.items() if amount.count})

    shown = None
    if confirm:
        with database.transaction() as db, db.begin_nested() as rehearsal:
            shown = attempt(db, rehearsal=True)
            rehearsal.rollback()
        if not shown:
            return shown
        if not confirm(shown):
            return None
    with database.transaction() as db:
        done = attempt(db, rehearsal=False)
        if shown is not None and (done.jobs, done.counts) != (shown.jobs, shown.counts):
            raise KeymillError("nothing was removed, as jobs or entries have changed since the question; ask again")
        return done


def _clear_files(only_count: bool) -> Amount:
    """The caches of the commands on files. A command that has one open keeps it until it ends."""
    folder = settings.home() / "cache"
    try:
        sizes = {path: path.stat().st_size for kind in ("*.fit", "vectors.sqlite") for path in folder.glob(kind)}
        for path in () if only_count else sizes:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise KeymillError(f"{error.filename}: {error.strerror}; remove it by hand, or try again") from None
    return Amount(len(sizes), sum(sizes.values()))
