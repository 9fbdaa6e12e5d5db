"""The thread in every worker that brings lost batches back, and tells clients that the worker is alive."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from queue import SimpleQueue
from threading import Event, Thread

from keymill.db import batches, roster
from keymill.db.database import Database, Lock, cut_off_if_idle
from keymill.errors import ServiceError
from keymill.settings import Servers
from keymill.workers.broker import Broker
from keymill.workers.runner import lease_length

log = logging.getLogger(__name__)


def sweep(database: Database, broker: Broker) -> int:
    """End the leases that ran out, and send each queued batch that Redis has no message for."""
    with database.transaction() as db:
        cut_off_if_idle(db, lease_length() / 2)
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
        self._stopped, self._woken = Event(), Event()
        self._ended: SimpleQueue[tuple[str, int | None]] = SimpleQueue()

    def end_lease(self, task_id: str, hung_batch: int | None = None) -> None:
        """Take a batch from one of this worker's tasks now. If that fails, its lease runs out as any other."""
        self._ended.put((task_id, hung_batch))
        self._woken.set()

    def run(self) -> None:
        reachable = False
        while not self._stopped.is_set():
            self._woken.clear()
            try:
                self._end_leases()
                self._broker.ping()  # A worker that is cut off from Redis serves no queue.
                with self._database.transaction() as db:
                    roster.sign_in(db, self._worker, self._queues, self._lease / 2)
                # After an outage, the batches in hand get one round in which to renew their leases.
                if reachable and (sent := sweep(self._database, self._broker)):
                    log.warning("sent %d lost or overdue batches again", sent)
                reachable = True
            except ServiceError as error:
                reachable = False
                log.warning("cannot sweep: %s", error)
            except Exception:
                log.exception("cannot sweep")
            self._woken.wait(self._lease.total_seconds() / 10)
        with suppress(ServiceError), self._database.transaction() as db:
            roster.sign_out(db, self._worker)

    def stop(self) -> None:
        self._stopped.set()
        self._woken.set()
        self.join(timeout=3)

    def _end_leases(self) -> None:
        while not self._ended.empty():
            task_id, hung_batch = self._ended.get()
            with self._database.transaction() as db:
                batches.end_lease_of(db, task_id)
                if hung_batch:
                    batches.note_hang(db, hung_batch)
