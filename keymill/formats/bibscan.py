"""The syntax of BibTeX: entries, their fields and their places in the text.

Ordinary entries are taken apart by one regular expression. Any other goes to `_Parser`, which reads
all that the expression does and more, and can say what is wrong.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

MAX_JOINED = 1_000_000
"""Characters in a value that is joined with `#`: macros that double each other would fill the memory."""
MAX_QUOTED_ENTRIES = 8
"""Entries that a value may quote. A brace that is never closed is given up after so many."""

_MONTHS = "January February March April May June July August September October November December"
_WORD = r"""[^\s=,{}"\#%@]++"""
_NAME = rf"{_WORD}(?:[ \xa0]{_WORD})*+"  # Scopus writes "funding_text 1".
_BARE = r"""[^\s=,{}()"\#%@]++"""
_KEY = r"(?:[^,={}\n]++|\{[^,={}\n]*+\})*+"
_BALANCED = r"[^{}]*+(?:\{[^{}]*+(?:\{[^{}]*+(?:\{[^{}]*+\}[^{}]*+)*+\}[^{}]*+)*+\}[^{}]*+)*+"
_QUOTED = rf'[^"{{}}]*+(?:\{{{_BALANCED}\}}[^"{{}}]*+)*+'

_HEAD = re.compile(
    rf"""%[^\n]*+ | @[ \t]*+(?P<kind>[A-Za-z][\w-]*+)
    (?: \s*+(?P<open>\{{ | \((?=\s*+(?:["{{]|[^\s,=()@]*+\s*+[,=])))
      | (?=[ \t]++[^\s,@]*+,\s*+{_WORD}\s*+=) )""",
    re.VERBOSE,
)
_SURE_HEAD = re.compile(
    rf"@[A-Za-z]++\s*+[{{(](?:(?<=[gG][{{(])|\s*+(?:[^,={{}}\n@]*+[,\n])?\s*+{_WORD}\s*+=)"
)
_FIRST = re.compile(rf"\s*+({_KEY})")
_QUICK_FIELD = re.compile(
    rf""",\s*+([\w-]++)\s*+=\s*+(?:\{{({_BALANCED})\}}|"({_QUOTED})(?<!\\)"|([\w-]++))\s*+|(.+)""",
    re.DOTALL | re.ASCII,
)
_QUICK_END = re.compile(r",?\s*+\}")
_SPACE = re.compile(r"(?:\s++|%[^\n]*+)*+")
_COMMAS = re.compile(r"(?:[\s,]++|%[^\n]*+)*+")
_FIELD_NAME = re.compile(rf"({_NAME})\s*+=")
_BARE_VALUE = re.compile(_BARE)
_DELIMITER = re.compile(r'[{}]|\\"(?!\s*+[,}#])|"')
_UNESCAPED_DELIMITER = re.compile(r'\\.|[{}"]')


class Entry(Struct, gc=False):
    kind: str
    key: str
    fields: dict[str, str]
    """By lower-case name, with macros resolved and without the outer braces or quotes."""
    repeats: list[tuple[str, str]]
    """The fields whose name came before."""
    line: int
    start: int
    end: int
    """`text[start:end]` runs from the `@` to the closing brace."""


class Broken(Struct, gc=False):
    key: str
    line: int
    reason: str


class Field(NamedTuple):
    name: str
    value: str
    start: int
    value_start: int
    end: int
    """`text[value_start:end]` is the value as written, with its braces or quotes."""


class _Malformed(Exception):
    pass


def scan(text: str) -> Iterator[Entry | Broken]:
    """Every entry of the text, in order. Time is linear in its length, whatever it holds."""
    macros = {month[:3].lower(): month for month in _MONTHS.split()}
    position = counted = bound = 0
    line = 1
    while head := _HEAD.search(text, position):
        position = head.end()
        if not head["kind"]:
            continue
        start, kind = head.start(), head["kind"].lower()
        line += text.count("\n", counted, start)
        counted = start
        crowded = bound > start
        if not crowded:
            bound = _next_head(text, position)
        entry = None
        if not crowded and head["open"] == "{" and kind not in ("string", "comment", "preamble"):
            entry = _quick_entry(text, kind, line, start, position, bound, macros)
        if entry is None:
            parser = _Parser(text, position, bound, macros)
            try:
                entry = parser.block(kind, head["open"], line, start)
            except _Malformed as error:
                yield Broken(parser.key, line, str(error))
                position = parser.resume(position)
                continue
            position = parser.position
        if entry is not None:
            position = entry.end
            if _has_leftovers(text, position):
                yield Broken(entry.key, line, "it has a closing brace too many")
            else:
                yield entry


def field_places(text: str, entry: Entry) -> list[Field]:
    """Where the entry's fields are, for changing them in place. Macros in the values keep their names."""
    head = _HEAD.match(text, entry.start)
    assert head is not None
    return _Parser(text, head.end(), entry.end, {}).entry_fields("}" if head["open"] == "{" else ")")


def _next_head(text: str, position: int) -> int:
    head = _SURE_HEAD.search(text, position)
    return head.start() if head else len(text)


def _quick_entry(
    text: str, kind: str, line: int, start: int, position: int, bound: int, macros: dict[str, str]
) -> Entry | None:
    key = _FIRST.match(text, position, bound)
    assert key is not None
    found = _QUICK_FIELD.findall(text, key.end(), bound)
    rest = found.pop()[4] if found else ""
    closing = _QUICK_END.match(rest)
    if not closing:
        return None
    fields = {
        name.lower(): braced or quoted or (bare and macros.get(bare.lower(), bare))
        for name, braced, quoted, bare, _ in found
    }
    if len(fields) < len(found):
        return None
    return Entry(kind, key[1].strip(), fields, [], line, start, bound - len(rest) + closing.end())


_LEFTOVER_FIELD = re.compile(rf"(?:[\s,]++|%[^\n]*+)*+(?:\}}|{_WORD}\s*+=)|[^@%{{}}]*+\}}")


def _has_leftovers(text: str, position: int) -> bool:
    """Whether the entry was closed too early, so that its last fields or its real end follow it."""
    return _LEFTOVER_FIELD.match(text, position) is not None


class _Parser:
    """Reads one `@` block, from just after its opening brace."""

    def __init__(self, text: str, position: int, bound: int, macros: dict[str, str]) -> None:
        self.text, self.position, self.macros = text, position, macros
        self.bound = bound
        """Where the next entry seems to start."""
        self.key = ""
        self.quoted_entries = 0
        self.delimiter = _DELIMITER

    def block(self, kind: str, opening: str | None, line: int, start: int) -> Entry | None:
        if opening is None:
            raise _Malformed(f'"{{" is missing after @{kind}')
        closing = "}" if opening == "{" else ")"
        if kind in ("comment", "preamble"):
            if opening == "{":
                self._delimited("}", f"@{kind}")
            return None
        if kind == "string":
            self.macros.update((field.name, field.value) for field in self._fields(closing))
            return None
        fields: dict[str, str] = {}
        repeats = []
        for name, value, *_ in self.entry_fields(closing):
            if fields.get(name):
                repeats.append((name, value))
            else:
                fields[name] = value
        return Entry(kind, self.key, fields, repeats, line, start, self.position)

    def entry_fields(self, closing: str) -> list[Field]:
        first = _FIRST.match(self.text, self.position, self.bound)
        assert first is not None
        if not self.text.startswith("=", first.end()):
            self.key = first[1].strip()
            self.position = first.end()
            self._expect_comma(closing, "the key")
        elif len(words := first[1].split()) > 1:
            self.key = words[0]
            raise _Malformed("a comma is missing after the key")
        return self._fields(closing)

    def resume(self, body: int) -> int:
        """After a fault: the next entry, which may have been taken for part of this one."""
        return _next_head(self.text, body)

    def _fields(self, closing: str) -> list[Field]:
        fields = []
        while (letter := self._skip(_COMMAS)) != closing:
            if letter in ("", "@"):
                raise _Malformed(f'its closing "{closing}" is missing')
            match = _FIELD_NAME.match(self.text, self.position)
            if not match:
                raise _Malformed(f'"{self._glimpse()}" is no field; write it as name = {{value}}')
            name, self.position = match[1].lower(), match.end()
            self._skip(_SPACE)
            value_start = self.position
            value, end = self._value(name)
            fields.append(Field(name, value, match.start(), value_start, end))
            self._expect_comma(closing, f"the {name}", value)
        self.position += 1
        return fields

    def _value(self, name: str) -> tuple[str, int]:
        parts = []
        while True:
            letter = self._skip(_SPACE)
            if letter in ("{", '"'):
                self.position += 1
                parts.append(self._delimited("}" if letter == "{" else '"', f"the {name}"))
            elif bare := _BARE_VALUE.match(self.text, self.position):
                parts.append(self.macros.get(bare[0].lower(), bare[0]))
                self.position = bare.end()
            elif parts or letter not in (",", "}"):
                raise _Malformed(f"the {name} has no value")
            end = self.position
            if self._skip(_SPACE) != "#":
                break
            self.position += 1
        if len(parts) > 1 and sum(map(len, parts)) > MAX_JOINED:
            raise _Malformed(f"the {name} is joined to more than {MAX_JOINED:,} characters")
        return "".join(parts), end

    def _delimited(self, closing: str, what: str) -> str:
        start, depth = self.position, 0
        while True:
            for mark in self.delimiter.finditer(self.text, self.position, self.bound):
                if depth == 0 and mark[0] == closing:
                    self.position = mark.end()
                    return self.text[start : mark.start()]
                depth += (mark[0] == "{") - (mark[0] == "}")
                if depth < 0:
                    raise _Malformed(f"{what}'s opening quote is never closed, or it has a brace too many")
            self.quoted_entries += 1
            if self.bound == len(self.text) or self.quoted_entries > MAX_QUOTED_ENTRIES:
                raise _Malformed(f"{what}'s opening {'brace' if closing == '}' else 'quote'} is never closed")
            self.position = max(self.position, self.bound)
            self.bound = _next_head(self.text, self.position + 1)

    def _expect_comma(self, closing: str, what: str, value: str = "") -> None:
        letter = self._skip(_SPACE)
        if letter in (",", closing):
            return
        if letter in ("", "@"):
            swallowed = value[-1:].isspace() or value.endswith("}")
            raise _Malformed(
                f"{what}'s opening brace is never closed"
                if swallowed
                else f'its closing "{closing}" is missing'
            )
        if _FIELD_NAME.match(self.text, self.position):
            raise _Malformed(f"a comma is missing after {what}")
        raise _Malformed(f'{what} ends before "{self._glimpse()}", so a brace or a quote is out of place')

    def _skip(self, pattern: re.Pattern[str]) -> str:
        """Pass over white space and comments, and show the next character."""
        skipped = pattern.match(self.text, self.position)
        assert skipped is not None
        self.position = skipped.end()
        return self.text[self.position : self.position + 1]

    def _glimpse(self) -> str:
        return " ".join(self.text[self.position : self.position + 30].partition("\n")[0].split())
