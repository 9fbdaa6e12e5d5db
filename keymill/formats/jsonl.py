"""JSON Lines: one object for each record."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from keymill.formats.markup import clean, clean_paragraphs, collapse, without_controls
from keymill.formats.values import distinct_keywords, doi_in, split_keywords, year_in
from keymill.records import Problem, Record

_KNOWN = frozenset(
    ["id", "title", "abstract", "text", "keywords", "authors", "year", "venue", "series", "doi", "topic"]
)
_CONTENT = frozenset(["title", "abstract", "text", "keywords"])
_decode = msgspec.json.Decoder().decode


def read(source: str, text: str, topic: str) -> Iterator[Record | Problem]:
    for number, line in enumerate(_lines(text), 1):
        if not line or line.isspace():
            continue
        values: dict[str, Any] = {}
        try:
            values = _object(line)
            yield _record(values, source, number, topic)
        except (ValueError, RecursionError) as error:
            key = values.get("id")
            entry = collapse(str(key)) if isinstance(key, str | int) else ""
            cause = error if isinstance(error, ValueError) else "it nests too deeply"
            yield Problem(source=source, line=number, entry=entry, message=f"{cause}; the line was skipped")


def _lines(text: str) -> Iterator[str]:
    start = 0
    while (end := text.find("\n", start)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


def _object(line: str) -> dict[str, Any]:
    try:
        values = _decode(line)
    except ValueError:
        # The standard parser also takes NaN, lone surrogates and raw tabs, which scripts do write.
        try:
            values = json.loads(line.lstrip("\ufeff"), strict=False, parse_constant=lambda _: None)
        except json.JSONDecodeError as error:
            raise ValueError(f"it is not one JSON object ({error.msg}: column {error.colno})") from None
    if not isinstance(values, dict):
        raise ValueError('it is not one JSON object, such as {"id": "a1", "title": "…", "abstract": "…"}')
    if not _KNOWN.issuperset(values):
        values = {collapse(name).lower(): value for name, value in values.items()}
    return values


def _record(values: dict[str, Any], source: str, line: int, topic: str) -> Record:
    if _CONTENT.isdisjoint(values):
        raise ValueError('it has no "title", "abstract" or "text"')
    get = values.get
    return Record(
        id=collapse(_string(values, "id")) or str(line),
        title=clean(_string(values, "title")),
        abstract=clean(_string(values, "abstract")),
        text=clean_paragraphs(_string(values, "text")) if get("text") else "",
        keywords=_keywords(values) if get("keywords") else (),
        authors=_authors(values["authors"]) if get("authors") else (),
        year=year_in(str(values["year"])) if get("year") else None,
        venue=clean(_string(values, "venue")) if get("venue") else "",
        series=clean(_string(values, "series")) if get("series") else "",
        doi=doi_in(collapse(_string(values, "doi"))) if get("doi") else "",
        topic=topic or (clean(_string(values, "topic")) if get("topic") else ""),
        source=source,
        line=line,
        fields={} if _KNOWN.issuperset(values) else _other_fields(values),
    )


def _string(values: dict[str, Any], name: str) -> str:
    """A list of strings, such as an abstract's sentences, is joined."""
    value = values.get(name)
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, int | float):
        return str(value).removesuffix(".0")
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "\n\n".join(value)
    raise ValueError(f'"{name}" must be a string')


def _keywords(values: dict[str, Any]) -> tuple[str, ...]:
    value = values["keywords"]
    if not isinstance(value, list):
        return distinct_keywords(split_keywords(clean(_string(values, "keywords"))))
    try:
        if clean(joined := "|".join(value)) == joined:
            return distinct_keywords(value)
    except TypeError:
        if any(isinstance(keyword, list | dict) for keyword in value):
            raise ValueError('"keywords" must be a string or a list of strings') from None
    return distinct_keywords(clean(str(keyword)) for keyword in value if keyword is not None)


def _authors(value: object) -> tuple[str, ...]:
    people = value if isinstance(value, list) else re.split(r";| and ", clean(str(value)))
    names = (person.get("name") if isinstance(person, dict) else person for person in people)
    return tuple(filter(None, (clean(name) for name in names if isinstance(name, str))))


def _other_fields(values: dict[str, Any]) -> dict[str, str]:
    return {
        name: without_controls(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in values.items()
        if name not in _KNOWN and value is not None
    }
