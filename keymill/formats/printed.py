"""The parts of a paper, told from its printed lines."""

import re
from statistics import quantiles
from typing import NamedTuple

from keymill.formats.markup import collapse
from keymill.formats.plain import MAX_ABSTRACT
from keymill.formats.values import distinct_keywords, split_keywords

_OPENING = 250
"""Lines in which the abstract and the keywords are looked for."""
_MAX_BYLINE = 1500
_MAX_KEYWORD_LINES = 12

_BROKEN_WORD = re.compile(r"(?<!\w)(\w*+)[\x02\ufffe]\s*+(\w*+)")
"""PDFium's marks for a hyphen at the end of a line."""
_AFTER_LABEL = r"(?:\s*+$|\s*+[:.—–-]++\s*+|\s++(?=(?-i:[A-Z])))"
_ABSTRACT = re.compile(
    rf"(?![a-z]{{2}})(?i:(?:a ?b ?s ?t ?r ?a ?c ?t|summary|résumé|resumen|zusammenfassung){_AFTER_LABEL})"
    r"(?!(?<=[a-z] )[A-Z][a-z]+ [A-Z][a-z])"  # "Abstract Syntax Notation" is no label.
)
_KEYWORDS = re.compile(
    r"(?![a-z]{2})(?i:(?:(?:additional |author )?k ?e ?y[ -]?w ?o ?r ?d ?s?(?: and phrases)?|index terms"
    rf"|mots[ -]clés|palabras clave|schlüsselwörter){_AFTER_LABEL})"
)
_HEADING = re.compile(
    r"(?![a-z])(?i:(?:[1I]\.?\s*+)?(?:i ?ntroduction|einleitung|introducción)\W*+$|ccs concepts|categories and subject"
    r"|general terms|acm reference format|(?:19|20)\d\d mathematics subject|jel |©)|(?:1|I)\.? ++[A-Z][^.]{2,60}$"
)
_SEPARATOR = re.compile(r"[,;·•|]")


class Paper(NamedTuple):
    byline: str
    """What stands above the abstract, but for the title: authors and their addresses."""
    abstract: str
    keywords: tuple[str, ...]
    text: str


def divide(text: str, title: str) -> Paper:
    lines = [line for line in map(collapse, _mended(text).split("\n")) if line]
    lengths = [len(line) for line in lines]
    width = quantiles(lengths, n=4, method="inclusive")[-1] if len(lines) > 1 else 0
    _take_title(lines, title)
    keywords = _take_keywords(lines, width)
    start = next((place for place, line in enumerate(lines[:_OPENING]) if _ABSTRACT.match(line)), None)
    if start is not None:
        ends = (place for place in range(start + 1, len(lines)) if _HEADING.match(lines[place]) or not lines[place])
        end = next(ends, len(lines))
        abstract = collapse(" ".join([_ABSTRACT.sub("", lines[start], count=1), *lines[start + 1 : end]]))
        if 0 < len(abstract) <= MAX_ABSTRACT:
            byline = collapse(" ".join(lines[:start]))
            if len(byline) <= _MAX_BYLINE:
                return Paper(byline, abstract, keywords, _paragraphs(lines[end:], width))
            return Paper("", abstract, keywords, _paragraphs(lines[:start] + lines[end:], width))
    return Paper("", "", keywords, _paragraphs(lines, width))


def may_be_title(text: str, longest: int) -> bool:
    is_label = any(label.fullmatch(text.strip()) for label in (_ABSTRACT, _KEYWORDS, _HEADING))
    return 3 < len(text) <= longest and not is_label


def unwrapped(text: str) -> str:
    return collapse(_mended(text))


def _mended(text: str) -> str:
    """A word that was broken at a line's end keeps its hyphen only if the paper also spells it so."""
    hyphenated = set(re.findall(r"(?<!\w)(?=(\w++-\w++))", text.lower()))

    def word(parts: re.Match[str]) -> str:
        spelled = f"{parts[1]}-{parts[2]}"
        return spelled if spelled.lower() in hyphenated or not parts[2].islower() else parts[1] + parts[2]

    return _BROKEN_WORD.sub(word, text)


def _take_title(lines: list[str], title: str) -> None:
    wanted = title.casefold().replace(" ", "")
    for start in range(min(len(lines), _OPENING) if title else 0):
        for end in range(start + 1, start + 6):
            if "".join(lines[start:end]).casefold().replace(" ", "") == wanted:
                del lines[start:end]
                return


def _take_keywords(lines: list[str], width: float) -> tuple[str, ...]:
    """Leaves an empty line in their place, which ends an abstract."""
    start = next((place for place, line in enumerate(lines[:_OPENING]) if _KEYWORDS.match(line)), None)
    if start is None:
        return ()
    taken = [_KEYWORDS.sub("", lines[start], count=1)]
    following = []
    for line in lines[start + 1 : start + 1 + _MAX_KEYWORD_LINES]:
        if _HEADING.match(line) or _ABSTRACT.match(line):
            break
        following.append(line)
    in_a_column = not taken[0] and len(following) > 1 and not _SEPARATOR.search(" ".join(following[:2]))
    for line in following:
        if not (len(line.split()) <= 6 if in_a_column else _runs_on(lines[start + len(taken) - 1], line, taken, width)):
            break
        taken.append(line)
    joined = ("; " if in_a_column else " ").join(taken).rstrip(".")
    keywords = distinct_keywords(split_keywords(re.sub(r"\s*[·•|]\s*", ";", joined)))
    if not keywords or max(len(keyword.split()) for keyword in keywords) > 12:  # A sentence about keywords.
        return ()
    lines[start : start + len(taken)] = [""]
    return keywords


def _runs_on(last: str, line: str, taken: list[str], width: float) -> bool:
    if taken == [""] or _SEPARATOR.match(last[-1]):
        return True
    is_list = all(len(piece.split()) <= 5 for piece in _SEPARATOR.split(line))
    is_full = len(last) + len(line.split()[0]) > 0.8 * width
    return not last.endswith(".") and is_list and (is_full or line[0].islower())


def _paragraphs(lines: list[str], width: float) -> str:
    """A paragraph or heading ends with a short line, unless its sentence goes on."""
    lines = list(filter(None, lines))
    pieces = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        is_last = len(line) < 0.8 * width and not following[:1].islower() and not line.endswith(",")
        pieces += [line, "\n" if is_last else " "]
    return "".join(pieces).strip()
