"""The entries of a BibTeX text, with their places in it.

One regular expression takes ordinary entries apart. Any other goes to `bibsyntax.Parser`, which reads all
that the expression does and more, and can say what is wrong.
"""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from keymill.formats import limits
from keymill.formats.bibsyntax import KEY, MAX_JOINED, WORD, Field, Malformed, Parser, next_head

_MONTHS = "January February March April May June July August September October November December"
_BEHIND, _AHEAD = 100, 1 << 16
"""Characters around its place that a scanner of blocks keeps in view."""

_HEAD = re.compile(
    rf"""%[^\n]*+ | @(?P<in_word>(?<=\w@))?[ \t]*+(?P<kind>[A-Za-z][\w-]*+)
    (?: \s*+(?P<open>[{{(]) | (?=[ \t]++[^\s,@]*+,\s*+{WORD}\s*+=) )""",
    re.VERBOSE,
)
_LEFTOVERS = re.compile(rf"(?>(?:[\s,]++|%[^\n]*+)*)(?:\}}|{WORD}\s*+=\s*+[{{\"\w])|[^@%{{}}]*+\}}")
"""What follows an entry that was closed too early: its last fields, or its real end."""

_PLAIN = r"[\0-z]*+(?>(?:[^{}][\0-z]*+)*)"  # The same as [^{}]*, and much quicker.
_GROUP = r"\{[^{}]*+(?>(?:\{[^{}]*+(?>(?:\{[^{}]*+\}[^{}]*+)*)\}[^{}]*+)*)\}"
_BRACED = rf"{_PLAIN}(?>(?:{_GROUP}{_PLAIN})*)"
_QUOTED = rf'[^"{{}}]*+(?>(?:{_GROUP}[^"{{}}]*+)*)(?<!\\)'
_SIMPLE_PART = r'(?:[\w:.-]++|"[^"{}]*+(?<!\\)")'
_QUICK_FIELD = re.compile(
    rf""",\s*+([\w-]++)\s*+=\s*+
    (?: \{{({_BRACED})\}} | "({_QUOTED})"(?!\s*+\#) | ({_SIMPLE_PART}(?>(?:\s*+\#\s*+{_SIMPLE_PART})*)) )\s*+
    | (.+)""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_QUICK_PART = re.compile(r'"([^"]*+)"|([\w:.-]++)')
_QUICK_END = re.compile(r",?\s*+\}")


class Entry(Struct, gc=False, array_like=True, tag=0):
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


class Broken(Struct, gc=False, array_like=True, tag=1):
    key: str
    line: int
    reason: str


def scan(text: str) -> Iterator[Entry | Broken]:
    """Every entry of the text, in order. Time is linear in its length, whatever it holds."""
    return _Scanner(text, ()).entries()


def scan_blocks(blocks: Iterable[str]) -> Iterator[Entry | Broken]:
    """As `scan` of the joined blocks, holding few of them. The entries' `start` and `end` mean nothing."""
    return _Scanner("", blocks).entries()


def field_places(text: str, entry: Entry) -> list[Field]:
    """Where the entry's fields are, for changing them in place. Macros in the values keep their names."""
    head = _HEAD.match(text, entry.start)
    assert head is not None
    return Parser(text, head.end(), entry.end, {}).entry(text[entry.end - 1])


class _LowerCase(dict[str, str]):
    """Lets all entries share one string for each field name."""

    def __missing__(self, name: str) -> str:
        return self.setdefault(name, name.lower())


class _CutOff(Exception):
    """An entry may go on in the next block."""


class _Scanner:
    def __init__(self, text: str, blocks: Iterable[str]) -> None:
        self.text = text
        self.blocks = filter(None, blocks)
        self.next_block = next(self.blocks, "")
        self.macros = {month[:3].lower(): month for month in _MONTHS.split()}
        self.lower = _LowerCase()
        self.position = 0
        self.line = 1
        self.counted = 0
        """The place whose line that is."""
        self.bound = 0
        """Where the next entry seems to start."""
        self.comments_close = True
        """Whether every @comment so far had its closing brace."""

    def entries(self) -> Iterator[Entry | Broken]:
        while True:
            try:
                yield from self._entries_in_view()
                return
            except _CutOff:
                self._read_on()

    def _entries_in_view(self) -> Iterator[Entry | Broken]:
        text = self.text
        while head := _HEAD.search(text, self.position):
            self.position = start = head.start()
            if head.end() + _AHEAD > len(text):
                self._reach_end(start)
            self.position = head.end()
            if not head["kind"] or (head["in_word"] is not None and head["open"] != "{"):
                continue  # A comment, or an e-mail address.
            kind = self.lower[head["kind"]]
            self.line += text.count("\n", self.counted, start)
            self.counted = start
            entry: Entry | Broken | None = None
            if self.bound <= start:
                if (bound := next_head(text, self.position)) == len(text):
                    self._reach_end(start)
                self.bound = bound
                if head["open"] == "{" and kind not in ("string", "comment", "preamble"):
                    entry = self._quick(kind, start)
            entry = entry or self._careful(kind, start, head["open"])
            if isinstance(entry, Entry) and _LEFTOVERS.match(text, entry.end):
                entry = Broken(entry.key, entry.line, "it has a closing brace too many")
                self._recover(kind)
            if entry:
                yield entry
        self._reach_end(max(self.position, len(text) - _AHEAD))

    def _reach_end(self, start: int) -> None:
        """If there is more text, come back to `start` with it."""
        if self.next_block and len(self.text) - start < limits.MAX_UNDIVIDED:
            self.position = start
            raise _CutOff

    def _read_on(self) -> None:
        """At least double what is ahead, so that trying again takes linear time."""
        self.line += self.text.count("\n", self.counted, self.position)
        dropped = max(self.position - _BEHIND, 0)
        pieces, wanted = [self.text[dropped:]], len(self.text) - self.position
        while self.next_block and wanted >= 0:
            pieces.append(self.next_block)
            wanted -= len(self.next_block)
            self.next_block = next(self.blocks, "")
        self.text = "".join(pieces)
        self.counted = self.position = self.position - dropped
        self.bound = max(self.bound - dropped, 0)

    def _quick(self, kind: str, start: int) -> Entry | None:
        key = KEY.match(self.text, self.position, self.bound)
        assert key is not None
        found = _QUICK_FIELD.findall(self.text, key.end(), self.bound)
        rest = found.pop()[-1] if found else ""
        if not (closing := _QUICK_END.match(rest)):
            return None
        lower, expand = self.lower, self._expand
        try:
            fields = {
                lower[name]: braced or quoted or (parts and expand(parts)) for name, braced, quoted, parts, _ in found
            }
        except Malformed:
            return None
        if len(fields) < len(found):
            return None
        self.position = self.bound - len(rest) + closing.end()
        return Entry(kind, key[1].strip(), fields, [], self.line, start, self.position)

    def _expand(self, value: str) -> str:
        if "#" not in value:
            return self.macros.get(value.lower(), value)
        parts = [self._expand(name) if name else quoted for quoted, name in _QUICK_PART.findall(value)]
        if sum(map(len, parts)) > MAX_JOINED:
            raise Malformed
        return "".join(parts)

    def _careful(self, kind: str, start: int, opening: str | None) -> Entry | Broken | None:
        parser = Parser(self.text, self.position, self.bound, self.macros)
        closing = "}" if opening == "{" else ")"
        entry = None
        try:
            if kind in ("comment", "preamble"):
                if self.comments_close:  # Any number of entries may be commented out, but only one search may fail.
                    parser.patience = len(self.text)
                if opening == "{":
                    parser.delimited(closing, f"@{kind}")
            elif opening is None:
                raise Malformed(f'"{{" is missing after @{kind}')
            elif kind == "string":
                self.macros.update((field.name, field.value) for field in parser.fields(closing))
            else:
                fields, repeats = _by_name(parser.entry(closing))
                entry = Entry(kind, parser.key, fields, repeats, self.line, start, parser.position)
        except Malformed as error:
            if parser.bound == len(self.text):
                self._reach_end(start)
            self._recover(kind)
            return Broken(parser.key, self.line, str(error))
        if parser.bound == len(self.text) and kind != "string":
            self._reach_end(start)
        self.position = parser.position
        return entry

    def _recover(self, kind: str) -> None:
        """Go to the next entry, which may have been taken for a part of the broken one."""
        self.comments_close = self.comments_close and kind not in ("comment", "preamble")
        while self.text[max(self.bound - 80, 0) : self.bound].rpartition("\n")[2].lstrip().startswith("%"):
            if self.bound == len(self.text):
                break
            self.bound = next_head(self.text, self.bound + 1)
        self.position = max(self.position, self.bound)


def _by_name(found: list[Field]) -> tuple[dict[str, str], list[tuple[str, str]]]:
    fields: dict[str, str] = {}
    repeats = []
    for name, value, *_ in found:
        if fields.get(name):
            repeats.append((name, value))
        else:
            fields[name] = value
    return fields, repeats
