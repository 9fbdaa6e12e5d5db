"""Which column of a table, or key of a JSON object, holds which part of a record."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from keymill.errors import InputError, UsageError, unknown
from keymill.records import plain_words

Columns = Mapping[str, str]
"""The user's own names, as in {"abstract": "Summary"}."""
Layout = dict[str, list[int]]
"""For each part of a record, the places where it may be, best first."""

TEXTS = ("title", "abstract", "text")

# Without letter case, spaces or punctuation. Index terms, MeSH and generated `keyphrases` are left out on purpose.
_USUAL = {
    "id": "id citationkey citekey bibtexkey key recordid paperid articleid docid eid utuniquewosid pmid",
    "title": "title documenttitle articletitle papertitle itemtitle primarytitle titel titre titulo titolo",
    "abstract": "abstract abstractnote abstracttext paperabstract abstracts summary description "
    "zusammenfassung resume resumen resumo",
    "text": "text fulltext",
    "keywords": "authorkeywords authorskeywords keywords keyword manualtags "
    "schlagworter schlusselworter motscles palabrasclave palavraschave parolechiave",
    "authors": "authors author creators authorfullnames autor autoren auteurs autores",
    "year": "year publicationyear pubyear yearpublished issued publicationdate datepublished published date "
    "jahr annee ano anno",
    "venue": "venue sourcetitle publicationtitle containertitle journal journaltitle journalname journalbook "
    "booktitle proceedingstitle publication conference conferencename eventtitle",
    "series": "series collectiontitle",
    "doi": "doi itemdoi",
    "topic": "topic",
    "kind": "kind itemtype documenttype type",
}
# Here "ID" is Keywords Plus.
_WEB_OF_SCIENCE = {
    "id": "ut",
    "title": "ti",
    "abstract": "ab",
    "keywords": "de",
    "authors": "af au",
    "year": "py ea",
    "venue": "so ct",
    "series": "se",
    "doi": "di",
    "topic": "topic",
    "kind": "dt",
}


def parse_columns(columns: str | Columns | None) -> dict[str, str]:
    """Check `abstract=Summary,title=Name`, or the same as a mapping. A name may hold commas."""
    pairs: Iterable[Sequence[str]]
    if isinstance(columns, str):
        pairs = [pair.split("=", 1) for pair in re.split(r",(?=\s*\w+\s*=)", columns.strip(", ")) if pair]
    else:
        pairs = (columns or {}).items()
    named = {}
    for pair in pairs:
        if len(pair) != 2 or not _key(str(pair[1])):
            raise UsageError(f'"{"=".join(pair)}" names no column; write it as in --columns abstract=Summary')
        part = pair[0].strip().lower()
        if part not in _USUAL:
            raise unknown("part of a record", part, _USUAL)
        if part in named:
            raise UsageError(f"--columns names the {part} twice; give it one column")
        named[part] = str(pair[1]).strip()
    return named


def layout(header: Iterable[str], columns: Columns) -> Layout:
    """A name of the user's wins. Without that column the usual one counts, as files of several kinds may be read."""
    keys = [_key(name) for name in header]
    is_tagged = ("ti" in keys or "ab" in keys) and "title" not in keys and "abstract" not in keys
    named = {part: [keys.index(_key(name))] for part, name in columns.items() if _key(name) in keys}
    if "status" in keys and "keywords" in named and _key(columns["keywords"]) == "keyphrases":
        raise InputError('"keyphrases" holds what keymill generated, not author keywords; name another column')
    taken = {place for (place,) in named.values()}
    free = {key: place for place, key in reversed(list(enumerate(keys))) if place not in taken}
    found = {}
    for part, usual in (_WEB_OF_SCIENCE if is_tagged else _USUAL).items():
        if places := [free[key] for key in usual.split() if key in free]:
            # Beside "Author Keywords", "Keywords" are index terms, even in a row where the authors gave none.
            found[part] = places[:1] if part in (*TEXTS, "keywords") else places
    return found | named


def check_named(columns: Columns, found: Iterable[str], header: Iterable[str]) -> None:
    for part in sorted(columns.keys() - set(found)):
        raise InputError(f'there is no column "{columns[part]}", only {listing(header)}; correct --columns')


def listing(header: Iterable[str]) -> str:
    names = [f'"{" ".join(name.split())[:30]}"' for name in header if name.strip()]
    return "".join(filter(str.isprintable, ", ".join(names[:12] + ["…"] * (len(names) > 12))))


@lru_cache(maxsize=1 << 12)
def _key(name: str) -> str:
    return "".join(plain_words(name[:200]))
