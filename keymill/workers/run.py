"""Running a worker in the foreground."""

import os
import socket
from collections.abc import Sequence
from importlib import import_module

from keymill.errors import KeymillError, unknown
from keymill.workers import QUEUES

_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_MAX_CHILD_KIB = 1_500_000


def run_worker(*, name: str | None, processes: int, queues: Sequence[str] | None) -> None:
    """Work until SIGTERM or Ctrl-C, which let the batches in hand finish."""
    for queue in queues or ():
        if queue not in QUEUES:
            raise unknown("queue", queue, QUEUES)
    # Numerical libraries read these when they are first imported.
    os.environ.update(dict.fromkeys(_THREAD_SETTINGS, "1"))

    from keymill.workers.app import app
    from keymill.workers.runner import lease_length

    # Imported before the fork, so that pool processes share the code and a replacement starts at once.
    for module in ("models.ranker", *(f"workers.{kind}" for kind in QUEUES)):
        import_module(f"keymill.{module}")
    lease_length()  # A wrong setting should stop the worker now, not each of its tasks.
    name = name or f"worker-{os.getpid()}"
    worker = app.Worker(
        hostname=name if "@" in name else f"{name}@{socket.gethostname()}",
        pool_cls="prefork",
        concurrency=processes,
        queues=list(queues or QUEUES),
        max_memory_per_child=_MAX_CHILD_KIB,
        loglevel="INFO",
        quiet=True,
        without_mingle=True,
        without_gossip=True,
    )
    worker.start()
    if worker.exitcode:
        raise KeymillError(f"the worker {name} stopped with status {worker.exitcode}; its log above says why")
