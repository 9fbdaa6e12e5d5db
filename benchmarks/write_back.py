"""Write keywords into copies of real BibTeX and RIS files, and check that nothing else changed.

python benchmarks/write_back.py FOLDER

Every record gets keywords, also those with some and those with only a title. The check shares no code with the writer.
"""

import gzip
import re
import sys
import tempfile
from pathlib import Path

from pybtex.database import parse_string
from pybtex.exceptions import PybtexError

import keymill

LIST = rb"\{(?P<list>[^\r\n]*?)\}"
ADDED_LINES = re.compile(rb"(?<=\n)[ \t]*keywords = " + LIST + rb",\r?\n[ \t]*keymill = \{(?P=list)\},\r?\n")
ADDED_FIELDS = re.compile(rb",\s+keywords = " + LIST + rb",\s+keymill = \{(?P=list)\}")
ADDED_MARK = re.compile(
    rb"(?m)^[ \t]*keymill = \{(.*)\},\r?\n|,\s+keymill = \{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"
)
RIS_MARK = re.compile(rb"N1  - Keywords added by keymill: (.*?)\r?\n")


def remove_last(data: bytes, pattern: bytes) -> bytes:
    *_, last = re.finditer(pattern, data)
    return data[: last.start()] + data[last.end() :]


def is_restorable(before: bytes, after: bytes, is_ris: bool) -> bool:
    """Whether taking out each mark, and the keywords that it lists, gives the input."""
    after = after if is_ris else ADDED_FIELDS.sub(b"", ADDED_LINES.sub(b"", after))
    done = position = 0
    for mark in (RIS_MARK if is_ris else ADDED_MARK).finditer(after):
        piece, done = after[done : mark.start()], mark.end()
        if is_ris:
            phrases = mark[1].split(b"; ")
            options = [remove_last(piece, b"".join(rb"KW  - %s\r?\n" % re.escape(phrase) for phrase in phrases))]
        else:
            listed = rb"[,;] ".join(map(re.escape, (mark[1] or mark[2]).split(b", ")))
            options = [
                piece[: found.start()] + piece[found.end() :]
                for lead in (b"[,;] ", b" ", b"")
                for found in re.finditer(lead + listed + rb'(?=\s*[}"])', piece)
            ]
        restored = next((option for option in options if before.startswith(option, position)), None)
        if restored is None:
            return False
        position += len(restored)
    return before[position:] == after[done:]


def pybtex_entries(data: bytes) -> int | None:
    try:
        return len(parse_string(data.decode("utf-8-sig", "replace"), "bibtex").entries)
    except PybtexError:
        return None


def check(path: Path, folder: Path) -> bool:
    def content() -> bytes:
        return gzip.decompress(copy.read_bytes()) if path.suffix == ".gz" else copy.read_bytes()

    def run() -> "keymill.api.bibliography.Outcome":
        also = ("title-only", "with-keywords")
        return keymill.add_keywords(copy, copy, method="positionrank", also=also, on_problem=lambda _: None)

    (copy := folder / path.name).write_bytes(path.read_bytes())
    before, outcome, after, modified = content(), run(), content(), copy.stat().st_mtime_ns
    is_ris = ".ris" in path.suffixes
    entries = None if is_ris else pybtex_entries(before)
    results = {
        "restored": is_restorable(before, after, is_ris),
        "pybtex": entries is None or pybtex_entries(after) == entries,
        "second run": not run().differs and copy.stat().st_mtime_ns == modified,
    }
    faults = [name for name, passed in results.items() if not passed]
    print(
        f"{path}: {len(outcome.changes)} of {len(outcome.records)} changed, {len(outcome.problems)} refused, "
        f"{outcome.left_out} phrases left out, pybtex read {entries}: {f'FAULT in {faults}' if faults else 'ok'}",
        flush=True,
    )
    return not faults


def main() -> int:
    paths = [path for path in Path(sys.argv[1]).rglob("*") if {".bib", ".ris"} & set(path.suffixes)]
    with tempfile.TemporaryDirectory() as folder:
        return not all([check(path, Path(folder)) for path in sorted(paths, key=lambda path: path.stat().st_size)])  # noqa: C419


if __name__ == "__main__":
    sys.exit(main())
