"""Other packages' methods. Reading the installed packages takes time, so built-in names never come here."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import NamedTuple

from msgspec.structs import asdict

from keymill.errors import KeymillError
from keymill.models.method import Method, describe_parameters

GROUP = "keymill.methods"


class Plugin(NamedTuple):
    kind: type[Method]
    package: str
    """Its name and version."""


def declared() -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for entry in entry_points(group=GROUP):
        found.setdefault(entry.name.lower(), []).append(entry)
    return found


def package_of(entry: EntryPoint) -> str:
    assert entry.dist
    return f"{entry.dist.name} {entry.dist.version}"


@cache
def load(name: str) -> Plugin:
    """Cached, so that the version stays that of the code in memory. KeyError if no package has the name."""
    entries = declared()[name]
    packages = " and ".join(sorted(map(package_of, entries)))
    if len(entries) > 1:
        raise KeymillError(f'{packages} each have a method "{name}"; uninstall all but one')
    try:
        return Plugin(_checked(entries[0].load()), packages)
    except (Exception, SystemExit) as error:
        raise KeymillError(
            f'the method "{name}" of {packages} cannot be loaded: {type(error).__name__}: {error}; '
            "upgrade or uninstall that package"
        ) from error


def _checked(kind: object) -> type[Method]:
    if not (isinstance(kind, type) and issubclass(kind, Method)):
        raise TypeError("it is no subclass of keymill.plugin.Method")
    if not hasattr(kind, "paper"):
        raise TypeError("it names no `paper`")
    for key, default in asdict(kind()).items():
        if not isinstance(default, str | int | float | None):
            raise TypeError(f"its parameter {key} is no text, number or boolean")
    list(describe_parameters(kind))
    return kind
