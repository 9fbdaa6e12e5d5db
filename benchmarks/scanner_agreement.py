"""Compare the BibTeX scanner with bibtexparser, entry by entry, and ask pybtex about each difference.

python benchmarks/scanner_agreement.py FOLDER
"""

import logging
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import bibtexparser
from pybtex.database.input.bibtex import Parser
from pybtex.exceptions import PybtexError

from keymill.formats import files
from keymill.formats.bibscan import Entry, field_places, scan


def tidy(fields: dict[str, str]) -> dict[str, str]:
    return {name.lower(): " ".join(value.split()) for name, value in fields.items()}


def by_pybtex(written: str, macros: Mapping[str, str]) -> dict[str, str] | None:
    parser = Parser(person_fields=())
    parser.macros = macros
    try:
        (entry,) = parser.parse_string(written).entries.values()
    except (PybtexError, ValueError):
        return None
    return tidy(dict(entry.fields))


def compare(path: Path) -> Counter[str]:
    text = files.decode(files.unpack(path.read_bytes()))
    library = bibtexparser.parse_string(text, parse_stack=[])  # Values as they are written.
    theirs: dict[str, list[dict[str, str]]] = {}
    for entry in library.entries:
        theirs.setdefault(entry.key, []).append(tidy({field.key: field.value for field in entry.fields}))
    strings, lacks_macros = Parser(), False
    for string in library.strings:
        try:
            strings.parse_string(string.raw or "")
        except PybtexError:
            lacks_macros = True
    counts: Counter[str] = Counter()
    for entry in scan(text):
        if not isinstance(entry, Entry):
            print(f"{path}:{entry.line}: {entry.reason}")
            counts["reported as broken"] += 1
            continue
        places = field_places(text, entry)
        written = tidy({field.name: text[field.value_start : field.end] for field in places})
        is_literal = all(
            written[name][1:-1].strip() == value or written[name] == value for name, value in tidy(entry.fields).items()
        )
        seen = written in theirs.get(entry.key, [])
        if seen:
            theirs[entry.key].remove(written)
        if seen and is_literal:
            counts["same as bibtexparser"] += 1
        elif (second := by_pybtex(text[entry.start : entry.end], strings.macros)) == tidy(entry.fields):
            counts["same as pybtex"] += 1
        elif second is None or (seen and lacks_macros):
            counts["same as bibtexparser, macros unchecked" if seen else "read by neither"] += 1
        else:
            print(f"{path}:{entry.line}: differs in {set(second.items()) ^ set(tidy(entry.fields).items())!s:.300}")
            counts["DIFFERENT"] += 1
    for key, left in theirs.items():
        if left:
            print(f"{path}: bibtexparser reads {key} otherwise")
            counts["UNMATCHED in bibtexparser"] += len(left)
    return counts


def main() -> int:
    logging.disable(logging.WARNING)
    total: Counter[str] = Counter()
    for path in sorted(Path(sys.argv[1]).rglob("*.bib*")):
        total += (counts := compare(path))
        print(f"{path}: {dict(counts)}", flush=True)
    print(dict(total))
    return any(name[0].isupper() for name in total)


if __name__ == "__main__":
    sys.exit(main())
