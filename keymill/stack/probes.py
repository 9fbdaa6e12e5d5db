"""Asking a server or a worker whether it answers."""

from collections.abc import Callable
from contextlib import closing

from keymill.db.database import Database
from keymill.errors import KeymillError
from keymill.workers.broker import Broker, make_app


def check_database(url: str) -> None:
    with closing(Database(url)) as database, database.transaction():
        pass


def check_broker(url: str) -> None:
    Broker(url).ping()


def passes(check: Callable[[str], None], url: str) -> bool:
    try:
        check(url)
    except KeymillError:
        return False
    return True


def worker_answers(name: str, broker_url: str) -> bool:
    check_broker(broker_url)
    with make_app(broker_url) as app, app.connection_for_write() as connection:
        return bool(app.control.ping([name], timeout=0.25, connection=connection))
