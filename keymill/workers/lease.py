"""Keeping a batch's lease while it is worked on, and ending work that is no longer wanted or never ends."""

import logging
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event, Thread

from billiard.pool import EX_RECYCLE

from keymill.db import batches
from keymill.db.batches import Batch
from keymill.db.database import Database
from keymill.errors import ServiceError

log = logging.getLogger(__name__)

_GRACE_SECONDS = 2
"""Most batches end by themselves in this time, and so their process keeps what it has loaded."""


@contextmanager
def renewing(database: Database, batch: Batch, lease: timedelta, on_loss: Callable[[], None]) -> Iterator[None]:
    """`on_loss` is called in another thread if the work goes on though its job was stopped or its lease ended."""
    ended = Event()

    def renew() -> None:
        held = True
        while held and not ended.wait(min(lease.total_seconds() / 5, 1)):
            with suppress(ServiceError), database.transaction() as db:
                held = batches.renew(db, batch, lease)
        if not ended.wait(_GRACE_SECONDS):
            on_loss()

    Thread(target=renew, name="lease", daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def leave_process() -> None:
    """An exception would reach neither native code nor a query, and could leave a cache half updated."""
    log.warning("its job was stopped or its lease has ended, so a new process takes the place of this one")
    os._exit(EX_RECYCLE)


@contextmanager
def dying_after(seconds: int) -> Iterator[None]:
    """The kernel ends the process, which works even if it never returns to Python."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
