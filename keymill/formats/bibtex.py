"""BibTeX and biblatex entries as records."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from keymill.formats import marks
from keymill.formats.bibscan import Broken, Entry, scan
from keymill.formats.latex import to_unicode
from keymill.formats.markup import clean, collapse, without_controls
from keymill.formats.values import distinct_keywords, doi_in, split_keywords, without_heading, year_in
from keymill.records import Problem, Record

_VENUES = ("journal", "journaltitle", "booktitle", "eventtitle", "school", "institution")
_KEYWORDS = ("author_keywords", "author-keywords", "keywords", "keyword")
_NOT_INHERITED = frozenset(["abstract", "doi", "crossref", "ids", marks.MARK, *_KEYWORDS])
"""They describe a volume as a whole, and none of the papers in it."""
_PARTS = frozenset(["inproceedings", "incollection", "inbook", "conference", "inreference", "bookinbook"])
MAX_CROSSREFS = 4
_ADS_JOURNALS = {
    r"\aap": "Astronomy and Astrophysics",
    r"\aj": "The Astronomical Journal",
    r"\apj": "The Astrophysical Journal",
    r"\apjl": "The Astrophysical Journal Letters",
    r"\apjs": "The Astrophysical Journal Supplement Series",
    r"\mnras": "Monthly Notices of the Royal Astronomical Society",
    r"\nat": "Nature",
    r"\prd": "Physical Review D",
    r"\prl": "Physical Review Letters",
}
"""The commonest of the commands that the Astrophysics Data System writes for journals."""

_NAME_PART = re.compile(
    r'(?:^|,) ?(family|given|prefix|suffix) ?= ?([^,"]*)|"(family|given|prefix|suffix) ?= ?([^"]*)"'
)
_BRACE = re.compile(r"[{}]")
_AND = re.compile(r" (?:and|AND) ")
_GROUPED = re.compile(r"[{}]|[,;]|(?<= )(?:and|AND)(?= )")
# Separators inside braces wait as Unicode noncharacters while the list is split.
_HIDDEN = {",": "\ufdd4", ";": "\ufdd5", "and": "\ufdd6", "AND": "\ufdd7"}
_SHOW = str.maketrans({hidden: shown for shown, hidden in _HIDDEN.items()})


def read(source: str, text: str, topic: str) -> Iterator[Record | Problem]:
    entries = list(scan(without_controls(text)))
    if not entries:
        yield Problem(source=source, message="the file has no BibTeX entry; each must start like @article{key,")
    by_key = {entry.key.lower(): entry for entry in reversed(entries) if isinstance(entry, Entry)}
    yield from records(source, entries, by_key, topic)


def records(
    source: str, entries: Iterable[Entry | Broken], by_key: dict[str, Entry], topic: str
) -> Iterator[Record | Problem]:
    """`by_key` has the first entry of each lower-case key that these inherit from."""
    for entry in entries:
        if isinstance(entry, Broken):
            message = f"{entry.reason}; the entry was skipped"
            yield Problem(source=source, line=entry.line, entry=collapse(entry.key), message=message)
        elif entry.kind != "xdata":  # It only holds fields for other entries.
            yield _record(entry, _with_inherited(entry, by_key), source, topic)


def parent_keys(entry: Entry | Broken) -> list[str]:
    """The lower-case keys that an entry's `xdata` and `crossref` name."""
    if isinstance(entry, Broken) or not ("crossref" in entry.fields or "xdata" in entry.fields):
        return []
    keys = entry.fields["xdata"].split(",") if "xdata" in entry.fields else []
    if "crossref" in entry.fields:
        keys.append(entry.fields["crossref"])
    return [key.strip().lower() for key in keys]


def _with_inherited(entry: Entry, by_key: dict[str, Entry]) -> dict[str, str]:
    """A copy of the entry's fields, with the gaps filled from the entries that `xdata` and `crossref` lead to."""
    fields = entry.fields.copy()
    for key in fields["xdata"].split(",") if "xdata" in fields else ():
        if holder := by_key.get(key.strip().lower()):
            fields = {name: value for name, value in holder.fields.items() if name not in _NOT_INHERITED} | fields
    child = entry
    for _ in range(MAX_CROSSREFS):
        parent = by_key.get(child.fields["crossref"].strip().lower()) if "crossref" in child.fields else None
        if parent is None or parent == entry:
            break
        inherited = {name: value for name, value in parent.fields.items() if name not in _NOT_INHERITED}
        if "title" in fields:
            inherited.pop("subtitle", None)
            if "title" in inherited and (entry.kind in _PARTS or parent.kind == "periodical"):
                inherited.setdefault("booktitle", inherited["title"])
        if "date" in fields:
            inherited.pop("year", None)
        fields = inherited | fields
        child = parent
    return fields


def _record(entry: Entry, fields: dict[str, str], source: str, topic: str) -> Record:
    """Takes the named parts out of `fields`; the record keeps the rest."""
    title = _plain(fields.pop("title", ""))
    if "subtitle" in fields and (subtitle := _plain(fields.pop("subtitle"))):
        title = f"{title}{' ' if title.endswith(tuple(':.?!')) else ': '}{subtitle}" if title else subtitle
    keywords = _take_keywords(fields, entry.repeats)
    year = year_in(fields.get("year", "")) or year_in(fields.get("date", ""))
    if year and fields.get("year") == str(year):
        del fields["year"]
    doi = fields.get("doi", "")
    if doi := doi and doi_in(clean(doi.replace("\\", "").replace("{", "").replace("}", ""))):
        del fields["doi"]
    venue = fields.pop(next(filter(fields.get, _VENUES), ""), "")
    record = Record(
        id=entry.key or str(entry.line),
        title=title,
        abstract=without_heading(_plain(fields.pop("abstract", "")), title, fields.get("url", "")),
        keywords=keywords,
        authors=_authors(fields.pop("author", "")),
        year=year,
        venue=_ADS_JOURNALS.get(venue) or _name(venue),
        series=_name(fields.pop("series", "")),
        doi=doi,
        topic=topic or _name(fields.pop("topic", "")),
        kind=entry.kind,
        source=source,
        line=entry.line,
        fields=fields,
    )
    if entry.repeats:
        _keep_repeats(fields, entry.repeats)
    return record


def _keep_repeats(fields: dict[str, str], repeats: list[tuple[str, str]]) -> None:
    """As in BibTeX, the first of two fields with one name counts. The others are kept, one to a line."""
    values: dict[str, list[str]] = {}
    for name, value in repeats:
        if name in fields or name not in _KEYWORDS:
            values.setdefault(name, [fields.get(name, "")]).append(value)
    fields.update((name, "\n".join(filter(None, dict.fromkeys(lines)))) for name, lines in values.items())


def _take_keywords(fields: dict[str, str], repeats: list[tuple[str, str]]) -> tuple[str, ...]:
    def written(name: str) -> list[str]:
        values = [fields.get(name, ""), *(value for repeated, value in repeats if repeated == name)]
        return [keyword for value in values for keyword in keywords_in(value)]

    marked = distinct_keywords(written(marks.MARK)) if marks.MARK in fields else ()
    if marks.MARK in fields:
        del fields[marks.MARK]
        fields.update(marks.as_fields(written(keyword_field(fields)), marked))
    name = next(filter(fields.get, _KEYWORDS), "")
    # Scopus fills `keywords` with index terms, whether or not the authors gave any.
    if not name or (name == "keywords" and fields.get("source") == "Scopus"):
        return ()
    keywords = written(name)
    del fields[name]
    return distinct_keywords(marks.own_keywords(keywords, marked) if marked else keywords)


def keyword_field(fields: dict[str, str]) -> str:
    """The field in which reference managers look for an entry's keywords."""
    return "keyword" if fields.get("keyword") and not fields.get("keywords") else "keywords"


def keywords_in(value: str) -> list[str]:
    if "{" not in value:
        return split_keywords(_plain(value))
    hidden = _hide_separators(unwrapped(value.strip()))
    return [keyword.translate(_SHOW) for keyword in split_keywords(_plain(hidden))]


def _authors(value: str) -> tuple[str, ...]:
    if "{" in value and re.search(r"\{[^{}]*?\sand\s", value):
        names = [name.translate(_SHOW) for name in _AND.split(_plain(_hide_separators(collapse(value))))]
    else:
        names = _AND.split(_plain(value))
    if "=" in value:
        names = list(map(_from_parts, names))
    return tuple(names[:-1] if names[-1] in ("", "others") else names)


def _from_parts(name: str) -> str:
    """biblatex's `family=Berg, given=Ann, prefix=van` is "van Berg, Ann"."""
    parts = {key or quoted_key: (part or quoted).strip() for key, part, quoted_key, quoted in _NAME_PART.findall(name)}
    family = f"{parts.get('prefix', '')} {parts.get('family', '')}".strip()
    return ", ".join(filter(None, (family, parts.get("suffix"), parts.get("given")))) or name


def _hide_separators(value: str) -> str:
    depth = 0

    def replacement(mark: re.Match[str]) -> str:
        nonlocal depth
        depth += (mark[0] == "{") - (mark[0] == "}")
        return _HIDDEN.get(mark[0], mark[0]) if depth > 0 else mark[0]

    return _GROUPED.sub(replacement, value)


def unwrapped(value: str) -> str:
    """Web of Science puts a second pair of braces around whole values."""
    depth = 0
    for brace in _BRACE.finditer(value) if value.startswith("{") else ():
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return value[1:-1] if brace.end() == len(value) else value
    return value


def _plain(value: str) -> str:
    return clean(to_unicode(value)) if value else ""


_name = lru_cache(maxsize=1 << 10)(_plain)
"""For the values that many entries share."""
