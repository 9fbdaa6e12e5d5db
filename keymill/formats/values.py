"""Keywords, abstracts, years and DOIs, in the ways that exports spell them."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from keymill.formats.markup import collapse

_YEAR = re.compile(r"(?<!\d)(1\d{3}|20\d\d)(?:[01]\d[0-3]\d)?(?!\d)")
_DOI = re.compile(r"10\.\d{4,9}(?:\.\d+)*/\S+")
_BULLET = re.compile(r" [·•|] ")
_BRACKETED = r"\([^()]*+\)|\[[^\[\]]*+\]"
_UP_TO_SEMICOLON = re.compile(rf"(?>(?:{_BRACKETED}|[^;])+)")
_UP_TO_COMMA = re.compile(rf"(?>(?:{_BRACKETED}|(?<=\d),(?=\d)|[^,])+)")
_DIGIT_COMMA = re.compile(r",\d")
_HEADING = re.compile(r"(?:Abstract|Summary|ABSTRACT(?![A-Z]{2}|S\b))(?:(?P<sign>[:.]| ?[–—]) ?| ?)(?=\w)")
_LEAVE_HEADINGS = ("sciencedirect.com", "wiley.com")


def split_keywords(text: str) -> list[str]:
    """Split clean text at semicolons or, with none, at commas. Brackets and "1,3-butadiene" stay whole."""
    if "(" in text or "[" in text or _DIGIT_COMMA.search(text):
        parts: list[str] = _UP_TO_SEMICOLON.findall(text)
        return _UP_TO_COMMA.findall(text) if parts == [text] else parts
    if ";" in text:
        return text.split(";")
    return text.split(",") if "," in text else _BULLET.split(text)


def distinct_keywords(keywords: Iterable[str]) -> tuple[str, ...]:
    """Each keyword once, as it is first spelled."""
    spellings: dict[str, str] = {}
    for keyword in keywords:
        if keyword := keyword.strip(" ,;"):
            spellings.setdefault(keyword.lower(), keyword)
    return tuple(spellings.values())


def without_heading(abstract: str, title: str, url: str) -> str:
    """A bare "Abstract" goes only where the publisher leaves it in, and unless the subject is "Abstract Machines"."""
    heading = _HEADING.match(abstract)
    if not heading or not (rest := abstract[heading.end() :])[0].isupper():
        return abstract
    if heading["sign"]:
        return rest
    subject = re.escape(heading[0] + re.split(r"\W", rest, maxsplit=1)[0])
    is_subject = re.search(rf"{subject}\b", f"{title} {rest}", re.IGNORECASE)
    return rest if any(site in url for site in _LEAVE_HEADINGS) and not is_subject else abstract


def year_in(text: str) -> int | None:
    """The first year of "2019a", "1998/1999" or "2009-03-01"; none for "in press" or "19xx"."""
    match = _YEAR.search(text)
    return int(match[1]) if match else None


def doi_in(text: str) -> str:
    """The bare DOI, without `doi:` or a resolver's address."""
    match = _DOI.search(collapse(unquote(text)) if "%" in text else text)
    return match[0].rstrip(".,") if match else ""
