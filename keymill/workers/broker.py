"""Redis, as a doorbell: a message only says that a batch in PostgreSQL may be claimed."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qs, urlsplit

import msgspec
from celery import Celery
from kombu import Queue
from kombu.exceptions import KombuError
from redis import RedisError

from keymill.db.batches import Call
from keymill.errors import ServiceError
from keymill.workers import QUEUES

_PRIORITIES = range(10)
_SCHEMES = ("redis://", "rediss://", "redis+socket://")


def make_app(broker_url: str) -> Celery:
    """A Celery app with keymill's settings and no tasks."""
    if not _is_well_formed(broker_url):
        raise _bad_url()
    app = Celery("keymill", set_as_current=False)
    app.conf.update(
        broker_url=broker_url,
        # These two win over a CELERY_BROKER_URL that is meant for another program.
        broker_read_url=broker_url,
        broker_write_url=broker_url,
        # Leases do the work of acknowledgements, and one sent after Redis has restarted would crash the worker.
        broker_transport_options={
            "priority_steps": list(_PRIORITIES),
            "socket_connect_timeout": 5,
            "ack_emulation": False,
        },
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        accept_content=["json"],
        task_serializer="json",
        task_ignore_result=True,
        task_queues=[Queue(name, routing_key=name) for name in QUEUES],
        task_default_queue="extract",
        # Together, these stop a worker from reserving messages ahead of a more urgent one.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_send_task_events=True,
    )
    return app


class Broker:
    def __init__(self, url: str) -> None:
        self._app = make_app(url)

    def ping(self) -> None:
        with self._connect() as connection:
            connection.default_channel.client.ping()

    def send(self, calls: Iterable[Call]) -> None:
        """Call this only after the commit that queued the batches."""
        if not (calls := list(calls)):
            return
        with self._connect() as connection:
            for call in calls:
                self._app.send_task(
                    f"keymill.{call.kind}",
                    args=(call.batch_id,),
                    argsrepr=f"job {call.job_id}, batch {call.number + 1}: {call.title}",
                    task_id=f"job{call.job_id}-{call.batch_id}-{secrets.token_hex(3)}",
                    queue=call.queue,
                    # 0 is served first, so a job's opening batches overtake the later ones of other jobs.
                    priority=min(call.number.bit_length(), _PRIORITIES[-1]),
                    connection=connection,
                    retry=False,
                    ignore_result=True,
                )

    def waiting_batches(self) -> set[int]:
        """The batches that have a message in a queue."""
        with self._connect() as connection:
            channel = connection.default_channel
            pipeline = channel.client.pipeline(transaction=False)
            for queue in QUEUES:
                for priority in _PRIORITIES:
                    pipeline.lrange(f"{queue}{channel.sep}{priority}" if priority else queue, 0, -1)
            return {_batch_id(message) for messages in pipeline.execute() for message in messages}

    @contextmanager
    def _connect(self) -> Iterator[Any]:
        try:
            connection = self._app.connection_for_write(transport_options={"socket_timeout": 10, "max_retries": 0})
        except (ValueError, TypeError):
            raise _bad_url() from None
        try:
            with connection:
                try:
                    connection.ensure_connection(max_retries=0)
                except (ValueError, TypeError):  # An option in the URL that Redis's client does not take.
                    raise _bad_url() from None
                yield connection
        except (KombuError, RedisError, OSError) as error:
            raise ServiceError(
                f"Redis is not available: {str(error).rstrip('.')}; see `keymill status`, "
                "start it with `keymill up`, or check KEYMILL_BROKER_URL"
            ) from None


def _is_well_formed(url: str) -> bool:
    """Unescaped punctuation moves some of a password into the parts that errors show."""
    try:
        parts = urlsplit(url)
        shown = f"{parts.port}{parts.path}{parts.fragment}{list(parse_qs(parts.query, keep_blank_values=True))}"
    except ValueError:
        return False
    return url.startswith(_SCHEMES) and "@" not in shown


def _batch_id(message: bytes) -> int:
    try:
        return int(msgspec.json.decode(message)["headers"]["id"].split("-")[1])
    except (ValueError, LookupError, TypeError, AttributeError, msgspec.DecodeError):
        return 0  # Not one of ours.


def _bad_url() -> ServiceError:
    return ServiceError(
        "KEYMILL_BROKER_URL is no Redis address; write redis://:PASSWORD@HOST:6379/0, "
        "with the password's punctuation percent-encoded"
    )
