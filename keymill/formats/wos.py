"""The plain text export of Web of Science, also saved as `.ciw`."""

import re
from collections.abc import Iterator

from keymill.errors import InputError
from keymill.formats import objects
from keymill.formats.columns import layout
from keymill.formats.markup import collapse
from keymill.records import Problem, Record

_TAG = re.compile(r"([A-Z][A-Z\d])(?:\s|$)")
_AROUND_ENTRIES = ("FN", "VR", "EF", "ER")
_ONE_ON_EACH_LINE = frozenset(["AU", "AF", "BA", "BE", "BF", "C1", "CA", "CR"])


def read(source: str, text: str, topic: str, first_line: int = 1) -> Iterator[Record | Problem]:
    line = 0
    for line, fields, is_whole in _entries(text, first_line):
        values = {tag: ("; " if tag in _ONE_ON_EACH_LINE else " ").join(lines) for tag, lines in fields.items()}
        if is_whole and (values.get("TI") or values.get("AB")):
            parts, others = objects.divide(tuple(values), list(values.values()), layout(values, {}))
            yield objects.record(parts, others, source, line, topic)
        else:
            cause = "it has no title (TI) or abstract (AB)" if is_whole else 'it lacks its "ER" line and may be cut off'
            entry = collapse(values.get("UT", ""))
            yield Problem(source=source, line=line, entry=entry, message=f"{cause}; the entry was skipped")
    if not line:
        raise InputError('the file has no Web of Science entry, which starts like "PT J"; export it as plain text')


def _entries(text: str, first_line: int) -> Iterator[tuple[int, dict[str, list[str]], bool]]:
    """Each entry's first line, its tags with their lines, and whether it has its end."""
    fields: dict[str, list[str]] = {}
    start, lines = 0, list[str]()
    for number, line in enumerate(text.split("\n"), first_line):
        line = line.rstrip().lstrip("\ufeff")
        if not (match := _TAG.match(line)):
            lines += filter(None, [line.strip()])
            continue
        tag = match[1]
        if fields and (tag in ("ER", "PT") or (tag == "TI" and tag in fields)):
            yield start, fields, tag == "ER"
            fields, lines = {}, []
        if tag not in _AROUND_ENTRIES:
            start = start if fields else number
            lines = fields.setdefault(tag, [])
            lines += filter(None, [line[3:].strip()])
    if fields:
        yield start, fields, False
