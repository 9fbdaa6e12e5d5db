"""A record from named values, such as a JSON object or a table's row."""

import json
import re
from collections.abc import Iterator
from typing import Any

from keymill.errors import InputError
from keymill.formats import marks
from keymill.formats.columns import TEXTS, Columns, Layout, check_named, layout
from keymill.formats.markup import clean, clean_paragraphs, collapse, without_controls
from keymill.formats.values import distinct_keywords, doi_in, split_keywords, year_in
from keymill.records import Problem, Record

_CONTENT = frozenset([*TEXTS, "keywords"])
_OWN = frozenset([*_CONTENT, "id", "authors", "year", "venue", "series", "doi", "topic"])
_NAMES = ("venue", "series", "topic", "kind", "doi", "id")
_NOTE = re.compile(rf"{marks.NOTE}([^<\n]*)")


class Objects:
    """Reads the objects of one file, which need not have the same keys."""

    def __init__(self, source: str, topic: str, columns: Columns, noun: str) -> None:
        self._source, self._topic, self._columns, self._noun = source, topic, columns, noun
        self._layouts: dict[tuple[str, ...], Layout] = {}

    def read(self, values: object, line: int) -> Record | Problem:
        parts: dict[str, Any] = {}
        others: dict[str, str] = {}
        try:
            if not isinstance(values, dict):
                raise ValueError('it is not one JSON object, such as {"id": "a1", "title": "…", "abstract": "…"}')
            if not self._columns and _OWN.issuperset(values):
                parts = values
            else:
                names = tuple(values)
                if names not in self._layouts:
                    self._layouts[names] = layout(names, self._columns)
                parts, others = divide(names, list(values.values()), self._layouts[names])
            return record(parts, others, self._source, line, self._topic)
        except (ValueError, RecursionError) as error:
            key = parts.get("id")
            return self.problem(error, line, collapse(str(key)) if isinstance(key, str | int) else "")

    def problem(self, error: Exception, line: int, entry: str = "") -> Problem:
        cause = "it nests too deeply" if isinstance(error, RecursionError) else error
        return Problem(source=self._source, line=line, entry=entry, message=f"{cause}; the {self._noun} was skipped")

    def unmet_columns(self) -> Iterator[Problem]:
        """After the last object: a name in `--columns` that none of them had."""
        if self._layouts:
            found = (part for known in self._layouts.values() for part in known)
            try:
                check_named(self._columns, found, next(iter(self._layouts)))
            except InputError as error:
                yield Problem(source=self._source, message=str(error))


def divide(names: tuple[str, ...], values: list[Any], places: Layout) -> tuple[dict[str, Any], dict[str, str]]:
    """The parts of a record, and its other fields."""
    parts, taken = {}, set()
    for part, choices in places.items():
        for place in choices:
            value = values[place]
            if part in _NAMES and isinstance(value, dict):
                value = value.get("name") or value.get("display_name")
            parts[part] = value
            if value or value == 0:
                if part != "year" or len(str(value).removesuffix(".0")) == 4:  # A date says more, so it stays a field.
                    taken.add(place)
                break
    others: dict[str, str] = {}
    for place, value in enumerate(values):
        if place not in taken and value is not None and value != "":
            name = collapse(names[place]).lower()
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            others[name if name and name not in others else f"{name} {place + 1}".strip()] = without_controls(text)
    return parts, others


def record(parts: dict[str, Any], others: dict[str, str], source: str, line: int, topic: str) -> Record:
    """Raises `ValueError` for a part that has the wrong type."""
    if _CONTENT.isdisjoint(parts):
        raise ValueError('it has no "title", "abstract" or "text" (--columns names other keys)')
    get = parts.get
    keywords = _keywords(parts) if get("keywords") else ()
    if others and (marked := _marked(others)):
        others = others | marks.as_fields(keywords, marked)
        keywords = tuple(marks.own_keywords(keywords, marked))
    return Record(
        id=collapse(_string(parts, "id")) or str(line),
        title=clean(_string(parts, "title")),
        abstract=clean(_string(parts, "abstract")),
        text=clean_paragraphs(_string(parts, "text")) if get("text") else "",
        keywords=keywords,
        authors=_authors(parts["authors"]) if get("authors") else (),
        year=year_in(str(parts["year"])) if get("year") else None,
        venue=clean(_string(parts, "venue")) if get("venue") else "",
        series=clean(_string(parts, "series")) if get("series") else "",
        doi=doi_in(collapse(_string(parts, "doi"))) if get("doi") else "",
        topic=topic or (clean(_string(parts, "topic")) if get("topic") else ""),
        kind=collapse(str(parts["kind"])).lower() if get("kind") else "",
        source=source,
        line=line,
        fields=others,
    )


def _marked(others: dict[str, str]) -> list[str]:
    """The phrases that keymill added, whose list a reference manager exports among its notes."""
    notes = (_NOTE.search(value) for value in others.values() if marks.NOTE in value)
    lists = [others.get(marks.MARK, ""), *(note[1] for note in notes if note)]
    return [phrase.strip() for listed in lists if listed for phrase in clean(listed).split(";") if phrase.strip()]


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
    people = re.split(r";| and ", clean(value)) if isinstance(value, str) else value
    names = map(_person, people if isinstance(people, list) else [people])
    return tuple(filter(None, (clean(name) for name in names if isinstance(name, str))))


def _person(person: object) -> object:
    """CSL-JSON and Zotero give a name in parts."""
    if not isinstance(person, dict):
        return person
    family = _joined(" ", person.get("non-dropping-particle"), person.get("family") or person.get("lastName"))
    given = _joined(" ", person.get("given") or person.get("firstName"), person.get("dropping-particle"))
    return person.get("name") or person.get("literal") or _joined(", ", family, given)


def _joined(separator: str, *pieces: object) -> str:
    return separator.join(str(piece) for piece in pieces if piece)
