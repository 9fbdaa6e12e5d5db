"""CSV, TSV and xlsx. All records here are invented."""

import csv
import io
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

import keymill
from keymill.api.sources import Source
from keymill.errors import UsageError
from keymill.formats import parse, parse_columns
from keymill.formats.markup import clean
from keymill.records import Problem, Record

ROW = ["Moss, “green”", 'It grows; we say "fast".', "moss; 1,3-diene", "2019", "Walls"]
MOSS = (*ROW[:2], ("moss", "1,3-diene"), 2019, "Walls")
HEADER = ["Title", "Abstract", "Keywords", "Year", "Venue"]


def parts(record):
    return record.title, record.abstract, record.keywords, record.year, record.venue


def as_text(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def as_workbook(*sheets):
    book, data = Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def read(text, **options):
    return list(parse("a.csv", text.encode(), **options))


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(("name", "encoding"), [("a.csv", "cp1252"), ("a.txt", "utf-16")])
def test_separators_title_rows_and_empty_rows(separator, name, encoding):
    rows = [["Title", "My search"], [], [cell.upper() for cell in HEADER], ROW, [""] * 5, ROW]
    records = list(parse(name, as_text(rows, separator).encode(encoding)))
    assert [(record.id, parts(record)) for record in records] == [("4", MOSS), ("6", MOSS)]


def test_a_declared_separator():
    assert list(map(parts, read("sep=~\r\n" + as_text([HEADER, ROW], "~")))) == [MOSS]


@pytest.mark.parametrize(
    "header",
    [
        "Index Keywords,Title,Abstract,Author Keywords,Year,Source title",
        "Keywords,Document Title,Abstract,Author Keywords,Publication Year,Publication Title",
        "Automatic Tags,Title,Abstract Note,Manual Tags,Publication Year,Publication Title",
        "keyphrases,Titel,Zusammenfassung,Schlagwörter,Jahr,journal",
        "ID,TI,AB,DE,PY,SO",
    ],
)
def test_only_author_keywords_count(header):
    first, second = read(as_text([header.split(","), ["plants", *ROW], ["plants", "Ferns"]]))
    assert (parts(first), second.keywords, first.id) == (MOSS, (), "2")
    assert first.fields == {header.split(",")[0].lower(): "plants"}


def test_generated_keywords_are_never_the_authors():
    output = "id,title,status,keyphrases\na,Moss,ok,moss\n"
    assert read(output)[0].keywords == ()
    assert "what keymill generated" in read(output, columns="keywords=keyphrases")[0].message
    (record,) = read("Title,Manual Tags,Notes\nA,moss; own; walls,<p>Keywords added by keymill: moss; walls</p>")
    assert record.keywords == ("own",)


def test_named_columns():
    text = as_text([["Title", "Name, short", "Body"], ["Dr", "Moss", "It grows."]])
    (record,) = read(text, columns="title=name, short,abstract=Body")
    assert (record.title, record.abstract, record.fields) == ("Moss", "It grows.", {"title": "Dr"})
    assert 'no column "Bdy", only "Title"' in read(text, columns={"abstract": "Bdy"})[0].message


def test_named_columns_reach_the_api_and_the_cache_key(tmp_path):
    (path := tmp_path / "a.csv").write_text("a,b\nMoss,Ferns\n")
    assert keymill.read(path, columns={"title": "b"})[0].title == "Ferns"
    assert Source(path, columns="title=a").digest() != Source(path, columns="title=b").digest()


@pytest.mark.parametrize("columns", ["Summary", "abstract=", "abstrct=Summary", "title=a,title=b"])
def test_wrong_names_for_columns(columns):
    with pytest.raises(UsageError):
        parse_columns(columns)


@pytest.mark.parametrize(
    ("row", "cause"), [('B,"never closed,1', "quote"), ("B,one, two,1", "more cells"), (",,1", "no title")]
)
def test_a_bad_row_is_reported_and_swallows_no_other(row, cause):
    first, problem, last = read(f'title,abstract,n\nA,"two\nlines",1\n{row}\nC,"c, d",1\n')
    assert (first.abstract, problem.line, last.abstract, last.line) == ("two lines", 4, "c, d", 5)
    assert cause in problem.message


def test_cells_as_people_and_scripts_write_them():
    rows = ['"Green" moss,[No abstract available],"[\'a, b\', \'c\']","2,019"', "'=1+1,NA,a|b,2019.0"]
    assert list(map(parts, read("\n".join(["title,abstract,keywords,year", *rows])))) == [
        ('"Green" moss', "", ("a, b", "c"), 2019, ""),
        ("=1+1", "", ("a", "b"), 2019, ""),
    ]


def test_a_quote_in_web_of_science_is_text():
    first, second = parse("a.txt", b'PT\tAU\tTI\tDE\tID\tUT\nJ\tA\t"Moss\ta\tPLUS\tW1\t\nJ\tB\tFern"\t\tPLUS\tW2\t\n')
    assert [(r.id, r.title, r.keywords) for r in (first, second)] == [("W1", '"Moss', ("a",)), ("W2", 'Fern"', ())]


@pytest.mark.parametrize(("text", "cause"), [("x,y\n1,2", 'only "x", "y"; name one'), ("title\n", "no rows")])
def test_a_table_without_records(text, cause):
    assert cause in read(text)[0].message


def test_a_workbook():
    first = [["Export"], [], HEADER, [*ROW[:3], 2019.0, "Walls", "a note"]]
    data = as_workbook([["About"]], first, [HEADER, [*ROW[:3], datetime(2019, 3, 1), "Walls"]])
    assert [(record.id, parts(record)) for record in parse("a.xlsx", data)] == [("4", MOSS), ("6", MOSS)]
    assert 'only "x"' in next(parse("a.xlsx", as_workbook([["x"], [1]]))).message


WORDS = st.text('ab é,;|"\t\n', max_size=12).map("x".__add__)


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_what_a_spreadsheet_writes_is_read_back(rows, separator):
    records = read(as_text([("title", "abstract"), *rows], separator))
    assert [(record.title, record.abstract) for record in records] == [tuple(map(clean, row)) for row in rows]


@given(st.text("a1,;\"\t\n\r\0[']", max_size=40))
def test_any_body_gives_records_or_problems(body):
    items = read(f"title,keywords,year\n{body}")
    assert items
    assert all(isinstance(item, Record | Problem) for item in items)
