"""Log lines that name their job and batch, and no login."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

_TASK_ID = re.compile(r"\bjob(\d+)-(\d+)-[0-9a-f]{6}\b")
_LOGIN = re.compile(r"(?i)(?<=://)\S*@|(?<=password=)\S+")

_in_hand = ""


@contextmanager
def working_on(task_id: str) -> Iterator[None]:
    """For all threads, since a pool process has one batch at a time."""
    global _in_hand
    _in_hand = task_id
    try:
        yield
    finally:
        _in_hand = ""


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        text = _LOGIN.sub("", super().format(record))
        start = f"[{self.formatTime(record)}: {record.levelname}/{record.processName}]"
        if task := _TASK_ID.search(_in_hand or text):
            start += f" job={task[1]} batch={task[2]}"
        return "\n".join(f"{start} {line}" for line in text.splitlines())


def use_format(logger: logging.Logger, **_: object) -> None:
    for handler in logger.handlers:
        handler.setFormatter(Formatter())
