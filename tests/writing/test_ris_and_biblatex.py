"""Reading RIS, and what biblatex and publishers add to BibTeX. All records here are invented."""

import csv

import pytest

import keymill

RIS = """Provider: Invented Press

TY  - CPAPER
ID  - crabs
T1  - Shore <i>crabs</i>
A1  - Berg, Ann
A1  - Dahl, Bo
N2  - They feed
   at night.
KW  - Models, Biological
UV - B
KW  - mud; sand
Y1  - 2019/03/01/
JO  - Crab Lett.
JF  - Crab Letters
SP  - 3
EP  - 9
DO  - https://doi.org/10.1000/crab
ER  -
"""


@pytest.mark.parametrize("name", ["refs.ris", "savedrecs.txt"])
def test_ris_fields(save, name):
    (record,) = keymill.read(save(RIS, name))
    assert (record.id, record.kind, record.line, record.title) == ("crabs", "inproceedings", 3, "Shore crabs")
    assert (record.abstract, record.authors) == ("They feed at night.", ("Berg, Ann", "Dahl, Bo"))
    assert record.keywords == ("Models, Biological", "UV - B", "mud", "sand")
    assert (record.year, record.venue, record.doi) == (2019, "Crab Letters", "10.1000/crab")
    assert record.fields["pages"] == "3-9"


@pytest.mark.parametrize("name", ["refs.ris", "refs.txt"])
@pytest.mark.parametrize("gap", ["\xa0\xa0-\xa0", " \xa0- ", "  – ", "  — ", "\t- ", " - "])
def test_ris_tags_as_editors_leave_them(save, write, name, gap):
    text = "TY  - JOUR\nTI  - Crabs\nAB  - They feed.\nLA  - eng\nER  - \n".replace("  - ", gap)
    path = save(text, name)
    assert write(path, format="ris").changes
    (record,) = keymill.read(path)
    assert (record.title, record.abstract, record.fields["language"]) == ("Crabs", "They feed.", "eng")


def test_usual_ris_tags_in_lower_case_or_with_no_space(save):
    (record,) = keymill.read(save("TY  - JOUR\nti  - Crabs\nAB  -They feed.\nKW  - mud\nCT - scan\nER  -", "a.ris"))
    assert (record.title, record.abstract, record.keywords) == ("Crabs", "They feed.", ("mud", "CT - scan"))


def test_keywords_plus_are_not_the_authors(save):
    text = "TY  - JOUR\nTI  - Crabs\nKW  - DNA\nKW  - mud\nKW  - BODY-SIZE\nAN  - WOS:0001\nER  -\n"
    assert keymill.read(save(text, "a.ris"))[0].keywords == ("DNA", "mud")


def test_an_entry_without_its_first_or_last_line_is_reported(save):
    text = "TY  - JOUR\nTI  - Open\nTY  - JOUR\nTI  - Whole\nER  - \nTI  - Headless\nER  - \n"
    problems = []
    assert [record.title for record in keymill.read(save(text, "a.ris"), on_problem=problems.append)] == ["Whole"]
    assert [problem.line for problem in problems] == [1, 6]


def test_real_ris_exports_are_read_whole(shared_data):
    rows = csv.DictReader((shared_data / "exports.tsv").read_text().splitlines(), delimiter="\t")
    expected = {row["file"]: int(row["records"]) for row in rows if row["file"].endswith(".ris")}
    found = {name: keymill.read(shared_data / "exports" / name) for name in expected}
    assert expected and {name: len(records) for name, records in found.items()} == expected
    assert all(record.title and record.year and record.venue for records in found.values() for record in records)


def test_biblatex_xdata_and_name_parts(save):
    text = """@xdata{cl, journaltitle = {Crab Letters}}
    @article{a, title = {Crabs}, xdata = {cl},
      author = {family=Berg, given=Ann, prefix=van, useprefix=true and Dahl, Bo}}"""
    (record,) = keymill.read(save(text))
    assert (record.venue, record.authors) == ("Crab Letters", ("van Berg, Ann", "Dahl, Bo"))


@pytest.mark.parametrize(
    ("title", "abstract", "read"),
    [
        ("Crabs", "Abstract The crabs feed.", "The crabs feed."),
        ("Crabs", "AbstractBackground Crabs feed.", "Background Crabs feed."),
        ("Krabben", "ABSTRACT: Über Krabben.", "Über Krabben."),
        ("Types", "Abstract data types hide data.", "Abstract data types hide data."),
        ("Types", "ABSTRACTION HIDES DATA.", "ABSTRACTION HIDES DATA."),
        ("On abstract machines", "Abstract Machines run.", "Abstract Machines run."),
    ],
)
def test_a_heading_is_no_part_of_the_abstract(save, title, abstract, read):
    bibtex = save(f"@article{{a, title = {{{title}}}, abstract = {{{abstract}}}, url = {{https://wiley.com/x}}}}")
    ris = save(f"TY  - JOUR\nTI  - {title}\nAB  - {abstract}\nUR  - https://www.sciencedirect.com/x\nER  -\n", "a.ris")
    assert [record.abstract for record in keymill.read(bibtex, ris)] == [read, read]


def test_other_publishers_abstracts_may_start_with_that_word(save):
    abstract = "Abstract Meaning Representation (AMR) is a graph."
    assert keymill.read(save(f"@article{{a, title = {{AMR}}, abstract = {{{abstract}}}}}"))[0].abstract == abstract


def test_the_commands_of_ads_for_journals(save):
    assert keymill.read(save(r"@article{a, title = {Dust}, journal = {\apj}}"))[0].venue == "The Astrophysical Journal"
