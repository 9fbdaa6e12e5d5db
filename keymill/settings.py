"""Where keymill keeps its data, and how it finds its servers."""

import os
import re
from contextlib import suppress
from pathlib import Path

import msgspec
import platformdirs

from keymill.errors import ServiceError, UsageError


class Servers(msgspec.Struct, frozen=True):
    database_url: str
    broker_url: str

    def __repr__(self) -> str:
        return "Servers(...)"  # The URLs may hold passwords.


def home() -> Path:
    """The folder of the private stack and the caches. It may not exist yet."""
    if chosen := os.environ.get("KEYMILL_HOME"):
        return Path(chosen).expanduser().absolute()
    return Path("/var/lib/keymill") if _is_root() else platformdirs.user_data_path("keymill")


def private_folder(name: str) -> Path:
    """A folder in the home that only this user can enter, made if it is missing."""
    for step in [*reversed(home().parents), home()]:
        if not step.exists():
            with suppress(FileExistsError):
                step.mkdir(mode=0o700)
                if _is_root():  # PostgreSQL refuses to run as root, so its account must pass through.
                    step.chmod(0o711)
    folder = home() / name
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def builtin_model() -> Path | None:
    """A model to use in place of the one that ships with `auto`."""
    chosen = os.environ.get("KEYMILL_BUILTIN_MODEL")
    return Path(chosen) if chosen else None


def checked_token(token: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.~-]{16,}", token):
        raise UsageError(
            "KEYMILL_TOKEN must be 16 or more letters, digits, dots, `_` and `-`; `openssl rand -hex 16` makes one"
        )
    return token


def web_hosts() -> list[str]:
    """The names by which `keymill serve` may be reached."""
    return ["localhost", "127.0.0.1", "::1", *map(str.lower, _listed("KEYMILL_HOSTS"))]


def web_encoders() -> list[str]:
    """The encoders that a request may name, apart from the default one."""
    return _listed("KEYMILL_ENCODERS")


def servers_file() -> Path:
    """Where `keymill up` notes its private servers, as the JSON form of `Servers`."""
    return home() / "stack" / "servers.json"


def servers() -> Servers:
    """The user's own servers, or else the private ones."""
    database, broker = os.environ.get("KEYMILL_DATABASE_URL"), os.environ.get("KEYMILL_BROKER_URL")
    if database and broker:
        return Servers(database, broker)
    try:
        private = msgspec.json.decode(servers_file().read_bytes(), type=Servers)
    except FileNotFoundError:
        raise ServiceError(
            "the queue is not running; start it with `keymill up`, "
            "or set KEYMILL_DATABASE_URL and KEYMILL_BROKER_URL to your own servers"
        ) from None
    except OSError as error:
        raise ServiceError(
            f"{servers_file()}: {error.strerror}; run keymill as the user who ran `keymill up`, "
            "or set KEYMILL_HOME to a folder of your own"
        ) from None
    except msgspec.DecodeError:
        raise ServiceError(f"{servers_file()} is damaged; `keymill up` writes it again") from None
    return Servers(database or private.database_url, broker or private.broker_url)


def _listed(variable: str) -> list[str]:
    return [name for part in os.environ.get(variable, "").split(",") if (name := part.strip())]


def _is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0
