"""The Celery app, as in `celery -A keymill.workers.app flower`."""

from functools import cache
from typing import Any

from celery import signals

from keymill import settings
from keymill.errors import ServiceError
from keymill.workers import KINDS
from keymill.workers.broker import make_app
from keymill.workers.kinds import JobError
from keymill.workers.runner import Runner, Summary, seconds_setting
from keymill.workers.sweep import Sweeper

# A batch of papers is about a second of work, but a file or a library is not divided.
# An embed batch may have to download its model, or take a whole book through BERT on a CPU.
_TIME_LIMITS = {"ingest": 3600, "count": 3600, "fit": 4 * 3600, "embed": 2 * 3600, "extract": 300, "evaluate": 300}

_servers = settings.servers()
app = make_app(_servers.broker_url)
app.set_default()


@cache
def _runner() -> Runner:
    """First called in a pool process, so that no connection crosses the fork."""
    return Runner(_servers)


def _add_task(kind: str) -> None:
    limit = seconds_setting("KEYMILL_TIME_LIMIT_SECONDS", _TIME_LIMITS[kind])

    @app.task(name=f"keymill.{kind}", time_limit=limit, throws=(JobError, ServiceError), shared=False)
    def run_batch(batch_id: int) -> Summary:
        return _runner().run(kind, batch_id)


for _kind in KINDS:
    _add_task(_kind)


@signals.worker_ready.connect
def _start_sweeping(sender: Any, **_: object) -> None:
    sweeper = Sweeper(_servers, sender.hostname, [queue.name for queue in sender.task_consumer.queues])
    sweeper.start()
    signals.worker_shutdown.connect(lambda **_: sweeper.stop(), weak=False)
