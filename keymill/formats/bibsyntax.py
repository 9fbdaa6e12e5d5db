"""The grammar of one BibTeX block, read step by step, so that a fault can be named."""

import re
from typing import NamedTuple

MAX_JOINED = 100_000
"""Characters in a value that is joined with `#`: macros that double each other would fill the memory."""
MAX_QUOTED_ENTRIES = 8
"""Entries that a value may quote. A brace that is never closed is given up after so many."""

WORD = r"""[^\s=,{}"\#%@]++"""
KEY = re.compile(r"\s*+((?>(?:[^,={}\n]++|\{[^,={}\n]*+\})*))")
_KEY_IN_PARENTHESES = re.compile(r"\s*+([^,=()\n]*+)")
_KEY_WITH_EQUALS = re.compile(r"""\s*+(?![\w-]*+\s*+=)([^\s,{}"]++)(?=\s*+,)""")
_SPACE = re.compile(r"(?>(?:\s++|%[^\n]*+)*)")
_COMMAS = re.compile(r"(?>(?:[\s,]++|%[^\n]*+)*)")
_FIELD_NAME = re.compile(rf"({WORD}(?>(?:[ \xa0]{WORD})*))\s*+=")  # Scopus writes "funding_text 1".
_BARE_VALUE = re.compile(r"""[^\s=,{}()"\#%@]++""")
_DELIMITER = re.compile(r'[{}]|\\"(?!\s*+[,}#])|"')
# A head that stands after another entry or an empty line, or that has a field after its key.
_LIKELY_HEAD = re.compile(
    rf"""@(?: (?:(?<=[}}\n]\n@)|(?<=[}}\n]\r\n@)) [A-Za-z]++ (?:[ \t]*+[{{(]|[ \t]++[^\s,@]++,)
            | [A-Za-z]++\s*+[{{(]\s*+ (?:[^,={{}}\n@]*+[,\n])? \s*+{WORD}\s*+=
    )""",
    re.VERBOSE,
)


class Field(NamedTuple):
    name: str
    value: str
    start: int
    value_start: int
    end: int
    """`text[value_start:end]` is the value as written, with its braces or quotes."""


class Malformed(Exception):
    """Says what is wrong with a block."""


def next_head(text: str, position: int) -> int:
    """Where the next entry seems to start, going by its looks and not by the braces before it."""
    head = _LIKELY_HEAD.search(text, position)
    return head.start() if head else len(text)


class Parser:
    """Reads one `@` block, from just after its opening brace."""

    def __init__(self, text: str, position: int, bound: int, macros: dict[str, str]) -> None:
        self.text, self.position, self.macros = text, position, macros
        self.bound = bound
        """Where the next entry seems to start."""
        self.key = ""
        self.patience = MAX_QUOTED_ENTRIES

    def entry(self, closing: str) -> list[Field]:
        first = (KEY if closing == "}" else _KEY_IN_PARENTHESES).match(self.text, self.position, self.bound)
        assert first is not None
        if self.text.startswith("=", first.end()):
            first = _KEY_WITH_EQUALS.match(self.text, self.position, self.bound) or first
        if not self.text.startswith("=", first.end()):
            self.key = first[1].strip()
            self.position = first.end()
            self._expect_comma(closing, "the key")
        elif len(words := first[1].split()) > 1:
            self.key = words[0]
            raise Malformed("a comma is missing after the key")
        return self.fields(closing)

    def fields(self, closing: str) -> list[Field]:
        fields = []
        while (letter := self._skip(_COMMAS)) != closing:
            if letter in ("", "@"):
                raise Malformed(f'its closing "{closing}" is missing')
            match = _FIELD_NAME.match(self.text, self.position)
            if not match:
                raise Malformed(f'"{self._glimpse()}" is no field; write it as name = {{value}}')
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
                parts.append(self.delimited("}" if letter == "{" else '"', f"the {name}"))
            elif bare := _BARE_VALUE.match(self.text, self.position):
                parts.append(self.macros.get(bare[0].lower(), bare[0]))
                self.position = bare.end()
            elif parts or letter != ",":
                raise Malformed(f"the {name} has no value")
            end = self.position
            if self._skip(_SPACE) != "#":
                break
            self.position += 1
        if len(parts) > 1 and sum(map(len, parts)) > MAX_JOINED:
            raise Malformed(f"the {name} is joined to more than {MAX_JOINED:,} characters")
        return "".join(parts), end

    def delimited(self, closing: str, what: str) -> str:
        """Read up to the closing brace or quote, from just after the opening one."""
        start, depth = self.position, 0
        while True:
            for mark in _DELIMITER.finditer(self.text, self.position, self.bound):
                if depth == 0 and mark[0] == closing:
                    self.position = mark.end()
                    return self.text[start : mark.start()]
                depth += (mark[0] == "{") - (mark[0] == "}")
                if depth < 0:
                    raise Malformed(f"{what}'s opening quote is never closed, or it has a brace too many")
            self.patience -= 1
            if self.bound == len(self.text) or self.patience < 0:
                raise Malformed(f"{what}'s opening {'brace' if closing == '}' else 'quote'} is never closed")
            self.position = max(self.position, self.bound)
            self.bound = next_head(self.text, self.position + 1)

    def _expect_comma(self, closing: str, what: str, value: str = "") -> None:
        letter = self._skip(_SPACE)
        if letter in (",", closing):
            return
        if letter in ("", "@"):
            swallowed = value[-1:].isspace() or value.endswith("}")
            raise Malformed(
                f"{what}'s opening brace is never closed" if swallowed else f'its closing "{closing}" is missing'
            )
        if _FIELD_NAME.match(self.text, self.position):
            raise Malformed(f"a comma is missing after {what}")
        raise Malformed(f'{what} ends before "{self._glimpse()}", so a brace or a quote is out of place')

    def _skip(self, pattern: re.Pattern[str]) -> str:
        """Pass over white space and comments, and show the next character."""
        skipped = pattern.match(self.text, self.position)
        assert skipped is not None
        self.position = skipped.end()
        return self.text[self.position : self.position + 1]

    def _glimpse(self) -> str:
        return " ".join(self.text[self.position : self.position + 30].partition("\n")[0].split())
