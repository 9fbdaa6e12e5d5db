"""Invented records."""

import random
import re

from keymill.records import Record

SUBJECTS = re.findall(
    r"\w[^,]*",
    "shore crabs, tidal rhythms, neural networks, query expansion, soil moisture, gene flow, C++, C#, "
    "graph colouring, coral reefs, random forests, seed dispersal, SARS-CoV-2, model checking, sleep, "
    "urban heat, bird song, error correction, ice cores, protein folding, trust, wind farms",
)
SENTENCES = (
    "We study {} in the presence of {}.",
    "Earlier work on {} has ignored {}.",
    "A new model of {} is compared with {}.",
    "Large samples show that {} can predict {}.",
)


def invent(number: int) -> Record:
    dice = random.Random(number)
    subjects = dice.sample(SUBJECTS, 5)
    return Record(
        id=str(number),
        title=f"On {subjects[0]} and {subjects[1]}, part {number}",
        abstract=" ".join(dice.choice(SENTENCES).format(*dice.sample(subjects, 2)) for _ in range(6)),
        keywords=(*dice.sample(subjects, 3), dice.choice(SUBJECTS)),
        year=2000 + number % 20,
    )


LIBRARY = [invent(number) for number in range(60)]
RECORDS = [invent(number) for number in range(100, 112)]
BOOK = Record(text="\n".join(invent(number).abstract for number in range(300)) + "\nIt is about volcanic glass." * 1000)
