"""Background processes that outlive the command that started them, and are found again by name."""

import hashlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import psutil

from keymill.errors import ServiceError
from keymill.stack import state
from keymill.stack.account import Account

START_SECONDS = 120
STOP_SECONDS = 30
LOG_LINES = 15

# Kept so that a caller that lives on, such as a test run, collects its dead children.
_children: list[subprocess.Popen[bytes]] = []


@dataclass(frozen=True)
class Service:
    name: str
    command: list[str]
    is_ready: Callable[[], bool]
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    account: Account | None = None
    before_start: Callable[[], None] = lambda: None

    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode([self.command, self.environment])).hexdigest()


class _PidFile(msgspec.Struct):
    pid: int
    birth: str
    digest: str


def find(name: str) -> psutil.Process | None:
    """The live process of a service. Another process that was given its pid since does not count."""
    if note := _read_pid_file(name):
        with suppress(psutil.Error, OSError):
            process = psutil.Process(note.pid)
            if _birth(process) == note.birth and _is_alive(process):
                return process
    return None


def names() -> list[str]:
    """The services that were started and not stopped since, alive or not."""
    return [path.stem for path in state.folder().glob("*.pid")]


def log_file(name: str) -> Path:
    return state.folder() / f"{name}.log"


def start(service: Service) -> bool:
    """Start a service, unless it already runs with the same settings. Say whether it was started."""
    note = _read_pid_file(service.name)
    if note and note.digest == service.digest() and find(service.name):
        return False
    stop([service.name])
    service.before_start()
    log = log_file(service.name)
    if log.exists():
        log.replace(log.with_suffix(".log.1"))
    # Celery and Flower would prefer such variables to keymill's settings.
    ours = {name: value for name, value in os.environ.items() if not name.startswith(("CELERY_", "FLOWER_"))}
    options: dict[str, Any] = {"env": ours, "cwd": state.folder()}
    if service.account:
        options = service.account.process_options()
    options["env"] |= service.environment
    with log.open("ab") as stream:
        child = subprocess.Popen(
            service.command, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream, start_new_session=True, **options
        )
    _children.append(child)
    note = _PidFile(child.pid, _birth(psutil.Process(child.pid)), service.digest())
    state.write_private(_pid_path(service.name), note)
    return True


def wait_until_ready(service: Service) -> None:
    deadline = time.monotonic() + START_SECONDS
    while find(service.name):
        if service.is_ready():
            return
        if time.monotonic() > deadline:
            raise _failure(service.name, f"runs, but gave no answer in {START_SECONDS} seconds")
        time.sleep(0.05)
    raise _failure(service.name, "stopped as soon as it was started")


def stop(services: Iterable[str]) -> list[str]:
    """Stop services side by side, and name those that were running."""
    services = list(services)
    running = {name: process for name in services if (process := find(name))}
    families = list(running.values())
    for name, process in running.items():
        with suppress(psutil.NoSuchProcess):
            families += process.children(recursive=True)
            # On SIGTERM, PostgreSQL would wait for every client to leave.
            process.send_signal(signal.SIGINT if name == "postgres" else signal.SIGTERM)
    if survivors := _wait_for_exit(families, STOP_SECONDS, resume=True):
        kill(survivors)
    for name in services:
        _pid_path(name).unlink(missing_ok=True)
    _children[:] = [child for child in _children if child.poll() is None]
    return list(running)


def kill(victims: list[psutil.Process]) -> None:
    for process in victims:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    if survivors := _wait_for_exit(victims, STOP_SECONDS):
        raise ServiceError(f"process {survivors[0].pid} cannot be stopped; check the disk that it waits for")


def _wait_for_exit(processes: list[psutil.Process], seconds: float, *, resume: bool = False) -> list[psutil.Process]:
    for process in processes if resume else []:
        with suppress(psutil.NoSuchProcess):
            process.resume()  # A paused process cannot act on the request to stop.
    deadline = time.monotonic() + seconds
    while (processes := list(filter(_is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return processes


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _birth(process: psutil.Process) -> str:
    """What tells a process from every other that has had its pid."""
    if not psutil.LINUX:
        return str(process.create_time())
    # On Linux, `create_time` moves whenever the clock is set. The ticks since boot do not.
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    ticks = Path(f"/proc/{process.pid}/stat").read_bytes().rpartition(b")")[2].split()[19]
    return f"{boot}:{int(ticks)}"


def _pid_path(name: str) -> Path:
    return state.folder() / f"{name}.pid"


def _read_pid_file(name: str) -> _PidFile | None:
    try:
        return msgspec.json.decode(_pid_path(name).read_bytes(), type=_PidFile)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _failure(name: str, what: str) -> ServiceError:
    lines = log_file(name).read_text(errors="replace").splitlines()[-LOG_LINES:]
    ending = "\n".join(f"    {line}" for line in lines or ["(nothing)"])
    return ServiceError(
        f"{name} {what}. Its log, {log_file(name)}, ends:\n{ending}\n"
        "Mend the cause and run `keymill up` again, or stop the other services with `keymill down`."
    )


def address(name: str) -> str | None:
    """Where a service that speaks HTTP listens, once it does."""
    process = find(name)
    with suppress(psutil.Error):
        for connection in process.net_connections("tcp4") if process else []:
            if connection.status == psutil.CONN_LISTEN and connection.laddr:
                return f"http://{connection.laddr.ip}:{connection.laddr.port}"
    return None
