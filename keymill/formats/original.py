"""A file's text, with a way back to its bytes in which only the edited places differ."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from keymill.errors import InputError
from keymill.formats import files

_CODECS = ("utf-8", "utf-16-le", "utf-16-be", "cp1252", "utf-32-le", "utf-32-be")
_BOM = "\ufeff"


class Edit(NamedTuple):
    start: int
    end: int
    text: str
    """Takes the place of the old `text[start:end]`. Its lines end in a line feed."""


class Original:
    def __init__(self, source: str, data: bytes, text: str, encoding: str | None) -> None:
        """`data` is the unpacked file, and `text` what the readers make of it."""
        self.source, self.data, self.text, self.encoding = source, data, text, encoding
        for codec, stored in _readings(data, encoding):
            self._stored = stored.removeprefix(_BOM)
            self._bom = stored[: len(stored) - len(self._stored)]
            self._codec = codec
            if text == _with_line_feeds(self._stored) and stored.encode(codec) == data:
                return
        raise InputError(f"{source}: its encoding cannot be written back byte for byte; save it as UTF-8 first")

    def holds(self, text: str) -> bool:
        """Whether the file's encoding can."""
        return text.encode(self._codec, "replace").decode(self._codec) == text

    def edited(self, edits: Iterable[Edit]) -> bytes:
        pieces, done = [self._bom], 0
        for start, end, text in sorted(edits, key=lambda edit: edit.start):
            pieces += [self._stored[done:start], text.replace("\n", self._line_end(start))]
            done = end
        return "".join([*pieces, self._stored[done:]]).encode(self._codec)

    def _line_end(self, position: int) -> str:
        """That of the nearest line, since a file may have several kinds."""
        found = self.text.find("\n", max(position - 1, 0))
        found = found if found >= 0 else self.text.rfind("\n")
        if found < 0:
            return "\n"
        return "\r\n" if self._stored[found - 1 : found + 1] == "\r\n" else self._stored[found]


def text_of(data: bytes, encoding: str | None) -> str:
    """The text of an unpacked file, or nothing if it is no text."""
    try:
        return files.decode(data, encoding)
    except InputError:
        return ""


def _readings(data: bytes, encoding: str | None) -> Iterator[tuple[str, str]]:
    # "utf-16" and "utf-8-sig" would add a byte order mark of their own.
    named = [encoding] if encoding and not "".encode(encoding) else []
    for codec in (*named, *_CODECS):
        with suppress(UnicodeError):
            yield codec, data.decode(codec)


def _with_line_feeds(text: str) -> str:
    return text if "\n" in text else text.replace("\r", "\n")
