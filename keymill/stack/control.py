"""`up`, `down` and `status`."""

import errno
import os
import re
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from keymill import settings
from keymill.db import roster
from keymill.db.database import Database, check_room
from keymill.errors import DiskFullError, ServiceError
from keymill.migrations import upgrade
from keymill.stack import account, flower, postgres, probes, processes, programs, redis, state
from keymill.stack.processes import Service
from keymill.workers import QUEUES

Say = Callable[[str], None]

VARIABLES = {"postgres": "KEYMILL_DATABASE_URL", "redis": "KEYMILL_BROKER_URL"}
CHECKS = {"postgres": probes.check_database, "redis": probes.check_broker}
KEYMILL = [sys.executable, "-m", "keymill"]


@dataclass(frozen=True)
class Stack:
    """A running stack."""

    home: Path
    servers: settings.Servers
    flower_address: str
    flower_login: str
    flower_password: str = field(repr=False)
    web_address: str
    token: str = field(repr=False)


@dataclass(frozen=True)
class Status:
    name: str
    state: Literal["running", "stopped", "unreachable"]
    pid: int | None
    address: str | None


def up(*, workers: int | None = None, processes_each: int | None = None, say: Say = lambda _: None) -> Stack:
    """Start whatever is not running. The numbers of workers and processes are remembered."""
    with _explaining_file_errors(), state.locked():
        check_room()
        notes = state.load()
        if workers is not None:
            notes.workers = workers
        notes.processes = processes_each or notes.processes
        notes.token = settings.checked_token(os.environ.get("KEYMILL_TOKEN") or notes.token)
        servers = _start_servers(notes, say)
        upgrade(servers.database_url)
        state.save(notes)
        state.write_private(settings.servers_file(), servers)

        wanted = _worker_names(notes)
        for name in processes.stop(name for name in _started_workers() if name not in wanted):
            say(f"Stopped {name}")
        services = [_worker(name, notes, servers) for name in wanted]
        services.append(_listener("flower", "flower", servers, KEYMILL_FLOWER_PASSWORD=notes.flower_password))
        services.append(_listener("web", "serve", servers, KEYMILL_TOKEN=notes.token))
        _start(services, say)
        monitor, web = processes.address("flower") or "", processes.address("web") or ""
        return Stack(settings.home(), servers, monitor, flower.LOGIN, notes.flower_password, web, notes.token)


def down() -> list[str]:
    """Stop everything and keep the data. Name the services that were running."""
    with _explaining_file_errors():
        if not state.folder().exists():
            return []
        with state.locked():
            # Workers go first, while they can still store the batches in their hands.
            stopped = processes.stop(name for name in processes.names() if name not in VARIABLES)
            settings.servers_file().unlink(missing_ok=True)
            stopped += processes.stop(VARIABLES)
            account.remove_socket_folder(state.load().sockets)
            return stopped


def status() -> list[Status]:
    with _explaining_file_errors():
        notes = state.load()
        urls = {name: os.environ.get(variable) for name, variable in VARIABLES.items()}
        if settings.servers_file().exists():
            servers = settings.servers()
            urls = {"postgres": servers.database_url, "redis": servers.broker_url}
        found = [_server_status(name, urls[name] or url, url) for name, url in _private_urls(notes).items()]
        if all(urls.values()) and not state.folder().exists():
            return found  # Only a client of a queue that runs elsewhere.
        found += [_status(name, _node(name)) for name in _worker_names(notes)]
        return [*found, *(_status(name, processes.address(name)) for name in ("flower", "web"))]


def load() -> roster.Load:
    """The queues, the workers on all machines, and the overdue batches."""
    with closing(Database(settings.servers().database_url)) as database, database.transaction() as db:
        return roster.load(db, QUEUES)


def _start_servers(notes: state.State, say: Say) -> settings.Servers:
    """Check the user's own servers, and start private ones in place of the others."""
    own = {name: url for name, variable in VARIABLES.items() if (url := os.environ.get(variable))}
    for name, url in own.items():
        CHECKS[name](url)
    if own.keys() != VARIABLES.keys():
        runner = account.choose(postgres.data_folder())
        account.check_reaches_home(runner)
        notes.sockets = str(account.socket_folder(runner, notes.sockets))
        state.save(notes)
        makers = {"postgres": _postgres, "redis": _redis}
        _start([make(notes, runner, say) for name, make in makers.items() if name not in own], say)
    urls = _private_urls(notes) | own
    return settings.Servers(urls["postgres"], urls["redis"])


def _postgres(notes: state.State, runner: account.Account, say: Say) -> Service:
    remembered = notes.programs.get("postgres")
    program = programs.obtain(postgres.program(), runner, remembered, say)
    if not postgres.data_folder().exists():
        say(f"Creating the database in {postgres.data_folder()}")
        postgres.create(program, runner, notes.database_password)
    elif not remembered:
        postgres.set_password(program, runner, notes.sockets, notes.database_password)
    notes.programs["postgres"] = str(program)
    state.save(notes)
    return postgres.service(program, runner, notes.sockets, notes.database_password)


def _redis(notes: state.State, runner: account.Account, say: Say) -> Service:
    program = programs.obtain(redis.PROGRAM, runner, notes.programs.get("redis"), say)
    notes.programs["redis"] = str(program)
    state.save(notes)
    return redis.service(program, runner, notes.sockets)


def _worker(name: str, notes: state.State, servers: settings.Servers) -> Service:
    command = [*KEYMILL, "worker", "--name", _node(name), "--processes", str(notes.processes)]
    answers = partial(probes.worker_answers, _node(name), servers.broker_url)
    return Service(name, command, answers, _environment(servers))


def _listener(name: str, command: str, servers: settings.Servers, **secret: str) -> Service:
    return Service(name, [*KEYMILL, command], lambda: bool(processes.address(name)), _environment(servers) | secret)


def _start(services: list[Service], say: Say) -> None:
    for service in services:
        if processes.start(service):
            say(f"Starting {service.name}")
    for service in services:
        processes.wait_until_ready(service)


def _environment(servers: settings.Servers) -> dict[str, str]:
    return {
        "KEYMILL_HOME": str(settings.home()),
        "KEYMILL_DATABASE_URL": servers.database_url,
        "KEYMILL_BROKER_URL": servers.broker_url,
    }


def _private_urls(notes: state.State) -> dict[str, str]:
    return {"postgres": postgres.url(notes.sockets, notes.database_password), "redis": redis.url(notes.sockets)}


def _worker_names(notes: state.State) -> list[str]:
    count = min(max(os.cpu_count() or 1, 2), 4) if notes.workers is None else notes.workers
    return [f"worker-{number}" for number in range(1, count + 1)]


def _started_workers() -> list[str]:
    return [name for name in processes.names() if name.startswith("worker-")]


def _node(name: str) -> str:
    """A worker's name in Celery, which must differ from those on other machines."""
    return f"{name}@{socket.gethostname()}"


def _status(name: str, address: str | None) -> Status:
    process = processes.find(name)
    return Status(name, "running", process.pid, address) if process else Status(name, "stopped", None, None)


def _server_status(name: str, url: str, private_url: str) -> Status:
    address = _without_login(url)
    if url == private_url:
        return _status(name, address)
    return Status(name, "running" if probes.passes(CHECKS[name], url) else "unreachable", None, address)


def _without_login(url: str) -> str | None:
    """Nothing is shown of a malformed address, since any part of it may be a password."""
    if not re.match(r"[\w+]+://", url):
        return None
    address, *secret = re.split(r"(?i)[?&]\w*password=", url, maxsplit=1)
    if "@" in "".join(secret):  # The login may end there, or the password hold it.
        return None
    return re.sub(r"(?s)(?<=://).*@", "", address)


@contextmanager
def _explaining_file_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise DiskFullError(f"the disk of {settings.home()} is full; free some space, and try again") from error
        raise ServiceError(
            f"{error.filename or settings.home()}: {error.strerror or error}; run keymill as the owner of "
            f"{settings.home()}, or set KEYMILL_HOME to a folder that you can write to"
        ) from error
