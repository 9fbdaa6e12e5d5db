"""What the stack remembers between runs, and the lock that lets one command at a time change it."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock

from keymill import settings
from keymill.errors import ServiceError
from keymill.storage import replacing


def _password() -> str:
    return secrets.token_hex(16)


class State(msgspec.Struct):
    database_password: str = msgspec.field(default_factory=_password)
    flower_password: str = msgspec.field(default_factory=_password)
    token: str = msgspec.field(default_factory=_password)
    programs: dict[str, str] = {}  # The path of each server's program, by the name of its service.
    sockets: str = ""
    workers: int | None = None
    processes: int = 1

    def __repr__(self) -> str:
        return "State(...)"  # It holds passwords.


def folder() -> Path:
    """The folder of the stack's notes and logs. It may not exist yet."""
    return settings.servers_file().parent


def load() -> State:
    path = folder() / "state.json"
    try:
        return msgspec.json.decode(path.read_bytes(), type=State)
    except FileNotFoundError:
        return State()
    except msgspec.DecodeError as error:
        raise ServiceError(f"{path} is damaged: {error}; restore it from a backup, or remove it") from None


def save(state: State) -> None:
    write_private(folder() / "state.json", state)


def write_private(path: Path, note: msgspec.Struct) -> None:
    with replacing(path) as stream:
        Path(stream.name).chmod(0o600)
        stream.write(msgspec.json.encode(note))


@contextmanager
def locked() -> Iterator[None]:
    with FileLock(settings.private_folder(folder().name) / "lock"):
        yield
