"""JSON Lines and plain text. All records here are invented."""

import json

import pytest

from keymill.formats import parse
from keymill.records import Record


def read(*lines, **options):
    text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    return list(parse("papers.jsonl", text.encode(), **options))


def test_a_whole_line():
    line = {
        "ID": 7,
        "Title": " Moss  on <i>walls</i>",
        "abstract": "Salt &amp;\nmoss cost $5, $x$.",
        "text": "One.\n\nTwo.",
        "keywords": ["moss", " north  walls", "", None, "Moss", "sun, moon"],
        "year": "2019a",
        "venue": "Walls",
        "doi": "doi:10.1234/x",
        "authors": ["Lund, Åsa", {"name": "Jan Novák"}],
        "topic": "botany",
        "Volume": 3,
        "extra": {"a": [1]},
        "nothing": None,
    }
    assert read(line) == [
        Record(
            id="7",
            title="Moss on walls",
            abstract="Salt & moss cost $5, $x$.",
            text="One.\nTwo.",
            keywords=("moss", "north walls", "sun, moon"),
            authors=("Lund, Åsa", "Jan Novák"),
            year=2019,
            venue="Walls",
            doi="10.1234/x",
            topic="botany",
            source="papers.jsonl",
            line=1,
            fields={"year": "2019a", "volume": "3", "extra": '{"a": [1]}'},
        )
    ]


def test_ids_nulls_and_blank_lines():
    records = read({"id": 0, "title": "A"}, " \r", '{"title": null, "abstract": NaN, "year": 2019.0}', "")
    assert [(r.id, r.title, r.abstract, r.year) for r in records] == [("0", "A", "", None), ("3", "", "", 2019)]


def test_keywords_and_authors_in_one_string():
    (record,) = read({"title": "A", "keywords": "moss; 1,3-diene", "authors": "Lund, A.; Novák, J."})
    assert (record.keywords, record.authors) == (("moss", "1,3-diene"), ("Lund, A.", "Novák, J."))


def test_the_given_topic_wins():
    assert read({"title": "A", "topic": "own"}, topic="given")[0].topic == "given"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "b", "title": "cut', "not one JSON object"),
        ("[1, 2]", "not one JSON object"),
        ('{"id": "b", "body": "Moss"}', 'entry "b": it has no "title"'),
        ('{"id": "b", "title": {"en": "Moss"}}', '"title" must be a string'),
        ('{"title": "A", "keywords": [["a"]]}', '"keywords" must be'),
        pytest.param("[" * 100_000, "nests too deeply", id="nested"),
    ],
)
def test_a_bad_line_is_reported_and_the_rest_read(line, cause):
    first, problem, last = read({"title": "A"}, line, {"title": "C"})
    assert (first.title, problem.line, last.title) == ("A", 2, "C")
    assert cause in str(problem)


def test_nothing_that_a_database_refuses():
    odd = "a\0b\ud800c"
    names = ("id", "title", "abstract", "text", "venue", "topic", odd)
    (record,) = read(dict.fromkeys(names, odd) | {"keywords": [odd], "authors": [odd]})
    named = [record.id, record.title, record.abstract, record.text, record.venue, record.topic]
    assert {*named, *record.keywords, *record.authors, *record.fields, *record.fields.values()} == {"a b c"}


def test_a_line_separator_in_a_string_does_not_end_the_line():
    assert read('{"title": "a\u2028b"}')[0].title == "a b"


@pytest.mark.parametrize(
    ("text", "title", "abstract"),
    [
        ("\nMoss on walls\r\nMoss grows.\r\n\r\nIt is green.", "Moss on walls", "Moss grows. It is green."),
        ("moss on walls\n\nmoss grows.", "moss on walls", "moss grows."),
        ("Moss grows.\n", "", "Moss grows."),
        ("Moss grows on the\nnorth side.", "", "Moss grows on the north side."),
        ("Moss. " * 50 + "\nFerns.", "", "Moss. " * 50 + "Ferns."),
    ],
)
def test_plain_text(text, title, abstract):
    (record,) = parse("in/paper.v2.txt", text.encode())
    assert (record.id, record.title, record.abstract, record.text) == ("paper.v2", title, abstract, "")


def test_long_plain_text_is_a_full_text():
    (record,) = parse("paper.txt", b"Moss\n\n" + b"Moss grows.\n\n" * 1000)
    assert (record.title, record.abstract, record.text.count("\n")) == ("Moss", "", 999)
