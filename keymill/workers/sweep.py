"""The thread in every worker that brings lost batches back, and tells clients that the worker is alive."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from threading import Event, Thread

from keymill.db import batches, roster
from keymill.db.database import Database, Lock
from keymill.errors import ServiceError
from keymill.settings import Servers
from keymill.workers.broker import Broker
from keymill.workers.runner import lease_length

log = logging.getLogger(__name__)


def sweep(database: Database, broker: Broker) -> int:
    """End the leases that ran out, and send each queued batch that Redis has no message for."""
    with database.transaction() as db:
        if not Lock.SWEEP.take_if_free(db):
            return 0
        batches.end_expired_leases(db)
        if lost := batches.overdue(db):
            waiting = broker.waiting_batches()
            lost = [call for call in lost if call.batch_id not in waiting]
            batches.note_sent(db, lost)
    broker.send(lost)
    return len(lost)


class Sweeper(Thread):
    def __init__(self, servers: Servers, worker: str, queues: Sequence[str]) -> None:
        super().__init__(name="sweeper", daemon=True)
        self._database, self._broker = Database(servers.database_url), Broker(servers.broker_url)
        self._worker, self._queues = worker, queues
        self._lease = lease_length()
        self._stopped = Event()

    def run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._broker.ping()  # A worker that is cut off from Redis serves no queue.
                with self._database.transaction() as db:
                    roster.sign_in(db, self._worker, self._queues, self._lease / 2)
                if sent := sweep(self._database, self._broker):
                    log.warning("sent %d lost or overdue batches again", sent)
            except ServiceError as error:
                log.warning("cannot sweep: %s", error)
            except Exception:
                log.exception("cannot sweep")
            self._stopped.wait(self._lease.total_seconds() / 10)
        with suppress(ServiceError), self._database.transaction() as db:
            roster.sign_out(db, self._worker)

    def stop(self) -> None:
        self._stopped.set()
        self.join(timeout=3)
