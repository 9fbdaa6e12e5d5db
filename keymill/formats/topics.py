"""Which topic the records of a file get."""

import csv
import io
from pathlib import Path

from keymill.errors import InputError
from keymill.formats import files
from keymill.formats.markup import collapse
from keymill.records import names_file

_FILE_HEADERS = {"file", "files", "filename", "file name", "file_name", "source", "source file", "path"}
_TOPIC_HEADERS = {"topic", "topics", "subject", "category"}


class Topics:
    """One topic for all files, and a two-column table of source files and topics that overrides it."""

    def __init__(self, default: str = "", file: Path | None = None) -> None:
        self._default = collapse(default)
        self._rows = _read_table(file) if file else []

    def of(self, source: str) -> str:
        """The topic in the first row that names the source, or else the default."""
        return next((topic for name, topic in self._rows if names_file(name, source)), self._default)


def _read_table(file: Path) -> list[tuple[str, str]]:
    data = files.load(file)
    try:
        text = files.decode(files.unpack(data))
        rows = max((_rows(text, mark) for mark in "\t;,"), key=lambda rows: sum(len(r) == 2 for _, r in rows))
    except (InputError, csv.Error) as error:
        raise InputError(f"{file}: {error}") from error
    for position, (_, cells) in enumerate(rows):
        names = [cell.casefold() for cell in cells]
        if len(names) == 2 and _FILE_HEADERS.intersection(names) and _TOPIC_HEADERS.intersection(names):
            step = 1 if names[0] in _FILE_HEADERS else -1
            rows = [(line, cells[::step]) for line, cells in rows[position + 1 :]]
            break
    for line, cells in rows:
        if len(cells) != 2:
            raise InputError(f"{file}:{line}: the row needs a file and a topic, as in: toms.bib,mathematics")
    return [(name.replace("\\", "/"), topic) for _, (name, topic) in rows]


def _rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """The line and the filled cells of each row that is neither empty nor a comment."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = ((reader.line_num, [cell for cell in map(collapse, row) if cell]) for row in reader)
    return [(line, cells) for line, cells in rows if cells and not cells[0].startswith("#")]
