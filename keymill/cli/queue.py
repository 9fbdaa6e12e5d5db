"""What the queue's commands share."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Argument, Option

if TYPE_CHECKING:
    from keymill.workers.client import Client


class ListFormat(StrEnum):
    table = "table"
    json = "json"


JobId = Annotated[int, Argument(metavar="JOB", help="The job's id.")]
ListAs = Annotated[ListFormat, Option("--format", "-f", case_sensitive=False)]


def connect() -> "Client":
    from keymill.workers.client import Client

    return Client()


def print_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value)).decode())
