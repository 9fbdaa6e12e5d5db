"""A file in parts gives what it gives whole. All records are invented."""

import gzip
import json
import random

import pytest

from keymill import formats
from keymill.errors import InputError
from keymill.formats import bibscan, limits, parts


@pytest.fixture(autouse=True)
def tiny_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART", 150)
    monkeypatch.setattr(formats, "OPENING", 300)
    monkeypatch.setattr(bibscan, "_AHEAD", 200)


def bibtex(dice, n):
    key, other = (f"{dice.choice('kK')}{dice.randrange(30)}" for _ in range(2))
    return dice.choice(
        [
            f"@article{{{key},\n title = {{Tïde {n}}},\n journal = j # {{ B}},\n year = {2000 + n}\n}}\n",
            f"@inproceedings{{{key},\n title = {{Seed {n}}},\n publisher = j,\n crossref = {{{other}}}\n}}\n",
            f"@book{{{key}, xdata = {{{other}, k1}}, series = {{S{n}}}}}\n",
            f'@string{{j = j # "{n}"}}\n',
            f"@misc{{,\n title = {{No key \x07 {n}}}}}\n",
            f"@misc{{{key},\n note = {{quotes\n\n@article{{x{n},\n title = {{inner}}}}\n}}\n}}\n",
            f"@misc({key}, title = {{Round}})\n",
            f"% @article{{hidden{n}, title = {{x}}}}\nmail to a@example.org\n",
        ]
        if dice.random() < 0.85
        else [
            f"@article{{{key},\n title = {{Open {n},\n}}\n",
            "@comment{\n",
            "}\n",
            f"@article{{{key}, a = 1 b = 2}}\n",
        ]
    )


def json_line(dice, n):
    row = json.dumps({"title": f"Tïde {n}"} | dice.choice([{}, {"id": n}]), ensure_ascii=False)
    return row if n == 0 or dice.random() < 0.7 else dice.choice(["", "# remark", '{"title": ', "[1]"])


def ris(dice, n):
    return f"TY  - JOUR\nTI  - Tïde {n}\nKW  - sea\n" + dice.choice(
        ["ER  - \n", "ER  - \n", "", "ER  - \nAB  - stray\n"]
    )


def wos(dice, n):
    return f"PT J\nTI Tïde {n}\n   goes on\n" + dice.choice(["ER\n", "ER\n", ""])


def pubmed(dice, n):
    return f"PMID- {n}\n" + dice.choice([f"TI  - Tïde {n}\n", ""]) + "SO  - Sea Lett.\n"


@pytest.mark.parametrize(
    ("name", "entry", "rounds"),
    [
        ("a.bib", bibtex, 400),
        ("a.jsonl", json_line, 30),
        ("a.ris", ris, 30),
        ("a.ciw", wos, 30),
        ("a.nbib", pubmed, 30),
    ],
)
def test_parts_give_what_the_whole_file_gives(name, entry, rounds):
    divided = 0
    for seed in range(rounds):
        dice = random.Random(seed)
        text = "\n".join(entry(dice, n) for n in range(60)).replace("\n", dice.choice(["\n", "\r\n"]))
        data = text.encode(dice.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
        data = dice.choice([data, gzip.compress(data)])
        if pieces := parts.divide(name, data, None, {}):
            divided += 1
            found = [item for piece in pieces for item in parts.read(name, piece, "", {})]
            assert found == list(formats.parse(name, data)), seed
    assert divided > 0.9 * rounds


@pytest.mark.parametrize(
    ("name", "data", "columns"),
    [
        ("a.json", json.dumps([{"title": f"Tide {n}"} for n in range(99)]).replace("}, ", "},\n").encode(), {}),
        ("a.csv", b"title,year\n" + b"Tides,2001\n" * 99, {}),
        ("a.jsonl", b'{"title": "Tides"}\n' * 99, {"abstract": "body"}),
        ("a.bib.gz", gzip.compress(b"@misc{a, title = {Tides}}\n" * 99, mtime=0)[:-9], {}),
    ],
)
def test_other_files_stay_whole(name, data, columns, tmp_path):
    assert parts.divide(name, data, None, columns) is None
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match="the limit for all but BibTeX"):
        parts.divide(name, tmp_path / name, None, columns)


def test_a_file_that_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_DIVIDED", 1 << 20)
    with pytest.raises(InputError, match="unpacks to more than 1 MiB"):
        parts.divide("a.bib.gz", gzip.compress(b" " * (2 << 20)), None, {})
