"""JSON Lines: one object for each record."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec

from keymill.formats.columns import Columns
from keymill.formats.objects import Objects
from keymill.records import Problem, Record

_REMARKS = ("#", "//", "```")
_decode = msgspec.json.Decoder().decode


def read(source: str, text: str, topic: str, columns: Columns, first_line: int = 1) -> Iterator[Record | Problem]:
    objects = Objects(source, topic, columns, "line")
    for number, line in enumerate(_lines(text), first_line):
        if not line or line.isspace() or line.startswith(_REMARKS):
            continue
        try:
            values = decode(line)
        except json.JSONDecodeError as error:
            yield objects.problem(ValueError(f"it is not one JSON object ({error.msg}: column {error.colno})"), number)
        except (ValueError, RecursionError) as error:
            yield objects.problem(error, number)
        else:
            yield objects.read(values, number)
    if first_line == 1:
        yield from objects.unmet_columns()


def decode(text: str) -> Any:
    try:
        return _decode(text)
    except ValueError:
        # The standard parser also takes NaN, lone surrogates and raw tabs, which scripts do write.
        return json.loads(text.lstrip("\ufeff"), strict=False, parse_constant=lambda _: None)


def _lines(text: str) -> Iterator[str]:
    start = 0
    while (end := text.find("\n", start)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]
