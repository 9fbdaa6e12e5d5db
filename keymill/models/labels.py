"""A method with its settings as one string, quoted as in a shell: `keybert encoder='my folder' diversity=0.5`."""

import re
import shlex
from collections.abc import Iterable, Mapping

from keymill.errors import UsageError


def parse_label(label: str) -> tuple[str, dict[str, str]]:
    """The method's name, and its settings."""
    try:
        name, *settings = shlex.split(label) or [""]
    except ValueError as error:
        raise UsageError(f'the method "{label}" cannot be read: {str(error).lower()}; quote as in a shell') from None
    return name.lower(), parse_settings(settings)


def split_labels(labels: str) -> list[str]:
    """Several, with commas between them."""
    return [label for label in re.findall(r"""(?:'[^']*'|"[^"]*"|[^,])+""", labels) if label.strip()]


def parse_settings(settings: Iterable[str]) -> dict[str, str]:
    pairs = [setting.partition("=") for setting in settings]
    for key, equals, _ in pairs:
        if not equals:
            raise UsageError(f'the setting "{key}" has no value; write it as "{key}=VALUE"')
    return {key.strip().lower().replace("-", "_"): value.strip() for key, _, value in pairs}


def make_label(name: str, settings: Mapping[str, object]) -> str:
    return " ".join([name, *(f"{key}={shlex.quote(as_text(value))}" for key, value in settings.items())])


def as_text(value: object) -> str:
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
