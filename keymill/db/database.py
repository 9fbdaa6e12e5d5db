"""Connections, transactions and locks. No error from here shows a password."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import msgspec
import psycopg2
from sqlalchemy import URL, Connection, create_engine, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from keymill.errors import KeymillError, ServiceError

_OUTAGES = ("08", "25", "28", "3D", "40", "53", "57", "58")
"""Classes of SQLSTATE that say nothing about the work: connections, deadlocks, a full disk, a shutdown."""
_OLD_SCHEMA = ("42P01", "42703")


class Lock(IntEnum):
    """Advisory locks, each held to the end of its transaction. The high bytes spell "km"."""

    MIGRATION = 0x6B6D0001
    SWEEP = 0x6B6D0002
    JOBS = 0x6B6D0003
    COLLECTION = 0x6B6D0004

    def take(self, db: Connection, item: int = 0) -> None:
        db.execute(select(func.pg_advisory_xact_lock(self.value, item)))

    def take_if_free(self, db: Connection) -> bool:
        return bool(db.scalar(select(func.pg_try_advisory_xact_lock(self.value, 0))))


class Database:
    """A pool of connections. It connects on first use, and must not be shared across a fork."""

    def __init__(self, url: str) -> None:
        self._engine = create_engine(
            _psycopg2_url(url),
            pool_pre_ping=True,
            hide_parameters=True,
            connect_args={"connect_timeout": 10, "client_encoding": "utf8", "application_name": "keymill"},
            json_serializer=lambda value: msgspec.json.encode(value).decode(),
            json_deserializer=msgspec.json.decode,
        )

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Commit at the end. A `ServiceError` means that the same work may succeed later."""
        try:
            with self._engine.connect() as db, db.begin():
                try:
                    yield db
                except (psycopg2.OperationalError, psycopg2.InterfaceError):
                    db.invalidate()  # SQLAlchemy does not see a connection break during COPY.
                    raise
        except DBAPIError as error:
            raise _explain(error.orig) from None
        except psycopg2.Error as error:
            raise _explain(error) from None

    def close(self) -> None:
        self._engine.dispose()


def _psycopg2_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    # An unescaped @ moves the rest of a password into the host, which errors show.
    if url is None or url.get_backend_name() not in ("postgres", "postgresql") or "@" in (url.host or ""):
        raise ServiceError(
            "KEYMILL_DATABASE_URL is no PostgreSQL address; write postgresql://USER:PASSWORD@HOST/DATABASE, "
            "with %40 for an @ in the password"
        )
    return url.set(drivername="postgresql+psycopg2")


def _explain(error: BaseException | None) -> KeymillError:
    code = getattr(error, "pgcode", None)
    cause = str(error).strip().partition("\n")[0]
    if code in _OLD_SCHEMA:
        return ServiceError("the database lacks the tables of this version of keymill; run `keymill migrate`")
    lost = isinstance(error, psycopg2.OperationalError | psycopg2.InterfaceError)
    if code.startswith(_OUTAGES) if code else lost or type(error) is psycopg2.DatabaseError:
        return ServiceError(
            f"PostgreSQL is not available: {cause}; see `keymill status`, start it with `keymill up`, "
            "or check KEYMILL_DATABASE_URL"
        )
    return KeymillError(f"PostgreSQL refused a request: {cause}")
