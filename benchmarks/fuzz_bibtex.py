"""Damage invented bibliographies at random, and look for a crash, a hang or an entry lost without a report.

python benchmarks/fuzz_bibtex.py --seconds 600 --seed 1
"""

import argparse
import random
import signal
import sys
import time
from collections import Counter

from keymill.formats import bibtex
from keymill.formats.bibscan import Broken, Entry, field_places, scan

VALUES = (
    "{Shore {C}rabs}",
    '"Tides {"}and{"} moons"',
    "2019",
    'venue # " (Series B)"',
    r"{95% of Erd{\H o}s's $\omega$-automata, at crab@example.org}",
    "{Quoted:\n@misc{inner, note = {x}}\nand more}",
    "{{Doubly braced; a, b}}",
    "{}",
)
NAMES = ("title", "abstract", "author", "keywords", "year", "journal", "crossref", "xdata", "keymill", "doi")
NOISE = (*'{}{}"",,=#@%\\$()\n\r\0 é\u2028', "@misc{", "\n@book{x,", "@string{", "@comment{", "\\href{", " and ", "&#")
SECONDS_FOR_A_HANG = 10


def entry(chance: random.Random, key: str) -> str:
    gap = chance.choice(("\n  ", "\r\n\t", " "))
    fields = [f"{name} = {chance.choice(VALUES)}" for name in chance.sample(NAMES, chance.randint(1, 5))]
    opening, closing = chance.choice(("{}", "{}", "{}", "()"))
    return f"@article{opening}{key},{gap}{f',{gap}'.join(fields)}{chance.choice(('', ','))}{gap.rstrip(' ')}{closing}"


def damage(chance: random.Random, text: str) -> str:
    """The entry's head is spared, since text without one is a comment."""
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(len("@article{"), len(text))
        end = min(start + chance.choice((0, 0, 1, 1, 5, 200)), len(text))
        repeats = 3000 if chance.random() < 0.002 else 1
        text = text[:start] + chance.choice(("", text[start:end] * 2, chance.choice(NOISE) * repeats)) + text[end:]
    return text


def trial(chance: random.Random) -> tuple[str, str]:
    """A damaged file, and what became of it."""
    entries = [entry(chance, f"key{number}") for number in range(chance.randint(1, 6))]
    victim = chance.randrange(len(entries))
    entries[victim] = damage(chance, entries[victim])
    text, starts = '@string{venue = "Crab Letters"}\n', []
    for written in entries:
        starts.append(len(text))
        text += written + chance.choice(("\n", "\n\n", "\r\n\r\n", "\n% a remark\n"))
    signal.alarm(SECONDS_FOR_A_HANG)
    try:
        found = list(scan(text))
        read = {item.start: item for item in found if isinstance(item, Entry)}
        for item in read.values():
            field_places(text, item)
        list(bibtex.read("fuzz.bib", text, ""))
    except Exception as error:
        return text, f"FAULT: {error!r}"
    reported = {item.line for item in found if isinstance(item, Broken)}
    for number, start in enumerate(starts):
        whole = start in read and (number == victim or text[start : read[start].end] == entries[number])
        if not whole and text.count("\n", 0, start) + 1 not in reported:
            if any(item.start < start < item.end for item in read.values()):
                return text, "FAULT: an entry was taken for a part of another"
            return text, "FAULT: an entry was lost" + (", after a report of another" if reported else "")
    return text, "reported" if reported else "read"


def hang(*_: object) -> None:
    raise TimeoutError("the scanner hangs")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    signal.signal(signal.SIGALRM, hang)
    chance, end = random.Random(arguments.seed), time.monotonic() + arguments.seconds
    outcomes: Counter[str] = Counter()
    while time.monotonic() < end:
        text, outcome = trial(chance)
        outcomes[outcome] += 1
        if outcome.startswith("FAULT") and outcomes[outcome] <= 5:
            print(outcome, repr(text[:2000]), flush=True)
    signal.alarm(0)
    print(f"{outcomes.total():,} files in {time.process_time():.0f} CPU seconds: {dict(outcomes)}")
    return any(outcome.startswith("FAULT") for outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main())
