"""One attempt at one batch: claim it, keep its lease, and commit its work or give it back."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event, Thread

from keymill.db import batches, jobs
from keymill.db.batches import Batch, Call
from keymill.db.database import Database
from keymill.errors import ServiceError, UsageError
from keymill.settings import Servers
from keymill.workers.broker import Broker
from keymill.workers.kinds import JobError, JobKind, Write, kind_of

log = logging.getLogger(__name__)

Summary = dict[str, int | str]
"""A task's result, which Flower shows."""


def seconds_setting(name: str, default: int) -> int:
    text = os.environ.get(name) or default
    with suppress(ValueError):
        if 1 <= int(text) <= 10**7:
            return int(text)
    raise UsageError(f'{name} is "{text}"; set it to a whole number of seconds, at least 1')


def lease_length() -> timedelta:
    return timedelta(seconds=seconds_setting("KEYMILL_LEASE_SECONDS", 30))


class _NotHeldError(Exception):
    """The lease ran out, or the job was stopped."""


class Runner:
    """Belongs to one process."""

    def __init__(self, servers: Servers) -> None:
        self.database = Database(servers.database_url)
        self.broker = Broker(servers.broker_url)
        self.lease = lease_length()

    def run(self, kind: str, batch_id: int) -> Summary:
        with self.database.transaction() as db:
            batch = batches.claim(db, batch_id, self.lease)
        if batch is None:
            return {"skipped": "the batch is taken or done, or its job was stopped"}
        return self.attempt(kind, batch)

    def attempt(self, kind: str, batch: Batch) -> Summary:
        """An error is raised again once the batch has been given back, so that Flower shows it."""
        try:
            with self._renewing(batch):
                return {"job": batch.job_id, **self._work(kind_of(kind), batch)}
        except _NotHeldError:
            self._refund(batch)
            return {"job": batch.job_id, "discarded": "the job was stopped, or the lease ran out"}
        except ServiceError:
            self._refund(batch)
            raise
        except Exception as error:
            self._give_back(batch, error)
            raise

    def _work(self, kind: JobKind, batch: Batch) -> Summary:
        if not batch.exhausted:
            return self._commit(kind, batch, kind.work(self.database, batch))
        if not kind.DIVISIBLE or len(batch.record_ids) == 1:
            return self._commit(kind, batch, kind.give_up(self.database, batch))
        with self.database.transaction() as db:
            if not batches.holds(db, batch):
                raise _NotHeldError
            halves = batches.halve(db, batch)
        self._send(halves)
        return {"halved": batch.error}

    def _commit(self, kind: JobKind, batch: Batch, write: Write) -> Summary:
        calls = []
        with self.database.transaction() as db:
            outcome = write(db)
            if not batches.holds(db, batch):
                raise _NotHeldError
            if batches.settle(db, batch, outcome.counts, outcome.output, outcome.incomplete):
                if reason := kind.conclude(db, jobs.get(db, batch.job_id)):
                    jobs.stop(db, batch.job_id, jobs.State.FAILED, reason)
                else:
                    calls = batches.calls(db, jobs.complete(db, batch.job_id))
        self._send(calls)
        return {name: count for name, count in outcome.counts.items() if count}

    def _give_back(self, batch: Batch, error: Exception) -> None:
        reason = str(error) if isinstance(error, JobError) else f"{type(error).__name__}: {error}"
        with self.database.transaction() as db:
            if (isinstance(error, JobError) or batch.exhausted) and batches.holds(db, batch):
                jobs.stop(db, batch.job_id, jobs.State.FAILED, reason)
            again = batches.release(db, batch, reason)
        self._send(again)

    def _refund(self, batch: Batch) -> None:
        """An outage spends no attempts. Until it ends, this process could do nothing else."""
        while True:
            with suppress(ServiceError), self.database.transaction() as db:
                return batches.refund(db, batch)
            time.sleep(1)

    def _send(self, calls: list[Call]) -> None:
        try:
            self.broker.send(calls)
        except ServiceError as error:
            log.warning("job %d: its batches are left to the next sweep: %s", calls[0].job_id, error)

    @contextmanager
    def _renewing(self, batch: Batch) -> Iterator[None]:
        ended = Event()

        def renew() -> None:
            while not ended.wait(self.lease.total_seconds() / 5):
                with suppress(ServiceError), self.database.transaction() as db:
                    batches.renew(db, batch, self.lease)

        Thread(target=renew, name="lease", daemon=True).start()
        try:
            yield
        finally:
            ended.set()
