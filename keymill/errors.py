"""The errors that keymill raises. Each message names the thing, the cause and the next step."""

from collections.abc import Iterable
from difflib import get_close_matches


class KeymillError(Exception):
    """Any failure that keymill can explain to its user."""


class UsageError(KeymillError, ValueError):
    """A request that cannot be meant: an unknown method, a malformed selection, a job that does not exist."""


class InputError(KeymillError):
    """A file that cannot be read or written."""


class ServiceError(KeymillError):
    """PostgreSQL, Redis or another part of the queue is missing or out of reach."""


class DiskFullError(ServiceError):
    """An outage that ends when somebody makes room."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for a name that is not among the known ones, with the nearest of them."""
    names = sorted(known)
    if near := get_close_matches(name.lower(), names):
        return UsageError(f'unknown {kind} "{name}"; did you mean {" or ".join(near)}?')
    return UsageError(f'unknown {kind} "{name}"; ' + (f"choose from {', '.join(names)}" if names else "there is none"))
