"""BibTeX as exporters and people write it. All entries here are invented."""

import time

import pytest

from keymill.formats import parse
from keymill.records import Problem, Record

BEFORE = "@article{before,\n  title = {Moss on walls},\n}\n\n"
AFTER = '\n\n@article{after,\n  title = "Ferns in wells",\n  year = 2020\n}\n'


def read(text):
    return list(parse("refs.bib", text.encode()))


def one(fields):
    (record,) = read(f"@article{{key,\n{fields}\n}}")
    assert isinstance(record, Record), record
    return record


def test_a_whole_entry():
    text = r"""% A comment
@InProceedings{Lund:2018,
  AUTHOR = {Lund, {\AA}sa and Jan Nov\'{a}k and {Moss and Fern Society} and others},
  Title = {{Moss} on
           north walls},
  booktitle = "Workshop on Walls",
  series = {WALLS '18},
  year = 2018,
  doi = {https://doi.org/10.1234/moss\_7},
  abstract = {Moss grows.},
  keywords = {moss, walls},
  Pages = {1--9},
  note = {\emph{draft}},
}"""
    assert read(text) == [
        Record(
            id="Lund:2018",
            title="Moss on north walls",
            abstract="Moss grows.",
            keywords=("moss", "walls"),
            authors=("Lund, Åsa", "Jan Novák", "Moss and Fern Society"),
            year=2018,
            venue="Workshop on Walls",
            series="WALLS '18",
            doi="10.1234/moss_7",
            kind="inproceedings",
            source="refs.bib",
            line=2,
            fields={"pages": "1--9", "note": r"\emph{draft}"},
        )
    ]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("Index\nEXPORT DATE: 1 May\n\n@ARTICLE{de Wit2025973,\n title = {A}}", ["de Wit2025973"]),
        ("@ARTICLE{a, title={A},}@ARTICLE{b, title={B}}", ["a", "b"]),
        ("@misc{a, title={A}}\n@misc{a, title={B}}", ["a", "a"]),
        ('@misc(a, title = "A (short) note")\n@misc (b)\n@misc{c}', ["a", "b", "c"]),
        ("@misc{, title={A}}\n@misc{title={B}}", ["1", "2"]),
        (r"@misc{watch?v=x1, title={A}} @misc{M{\"u}ller, title={B}}", ["watch?v=x1", r"M{\"u}ller"]),
        ("% @misc{a, title={A}}\nAsk me@home (evenings)\n@misc{b, title={B}}", ["b"]),
        ("@comment{\n" + "@misc{a, title={A}}\n" * 20 + "}\n@misc{b, title={B}}", ["b"]),
        ('@preamble{"\\def\\x{y}" # "z"}\n@comment no braces\n@misc{b, title={B}}', ["b"]),
        ("@misc{a,\n % note = {old},\n title={A}, % why\n funding_text 1={x},, empty = ,\n}", ["a"]),
    ],
)
def test_every_entry_is_read(text, ids):
    assert [record.id for record in read(text)] == ids


@pytest.mark.parametrize(
    ("fields", "keywords"),
    [
        ("keywords = {a}, keywords = {b}", ("a", "b")),
        ("keywords = {}, KEYWORDS = {a, b}, keywords = {B}", ("a", "b")),
        ("keywords = {Index term}, author_keywords = {moss; walls}", ("moss", "walls")),
        ("keywords = {Index term}, source = {Scopus}", ()),
        ("Keywords = {{moss; north\n   walls}}, Keywords-Plus = {{GROWTH}}", ("moss", "north walls")),
        ("Keywords-Plus = {GROWTH}", ()),
        ("keywords = {graphs; 1,3-butadiene}", ("graphs", "1,3-butadiene")),
        ("keywords = {graphs, 1,3-butadiene}", ("graphs", "1,3-butadiene")),
        ('keywords = "ABC (Ash, Birch, Cork) rule; PSLQ"', ("ABC (Ash, Birch, Cork) rule", "PSLQ")),
        ("keywords = {trees (ash; birch), moss}", ("trees (ash; birch)", "moss")),
        ("keywords = {R&amp;D, Q\\&A}", ("R&D", "Q&A")),
        ("keywords = {{sun, moon}, salt{,} pepper, {DNA}}", ("sun, moon", "salt, pepper", "DNA")),
        ("keywords = {moss · walls}", ("moss", "walls")),
    ],
)
def test_keywords(fields, keywords):
    assert one(fields).keywords == keywords


def test_fields_that_are_not_used_are_kept():
    record = one("author_keywords={a}, keywords={b}, url={u1}, url={u2}, title={T}, title={U}, year={19xx}")
    assert record.title == "T"
    assert record.fields == {"keywords": "b", "url": "u1\nu2", "title": "U", "year": "19xx"}


def test_macros():
    (record,) = read(
        '@String{j-Moss = "Moss " # {Letters}}\n'
        '@article{a, journal = J-MOSS # " (Series B)", month = jul, publisher = pub-X:adr}'
    )
    assert record.venue == "Moss Letters (Series B)"
    assert record.fields == {"month": "July", "publisher": "pub-X:adr"}


@pytest.mark.parametrize("order", [1, -1])
def test_crossref_gives_the_volume_but_not_its_subject(order):
    entries = [
        "@inproceedings{part, title={Moss}, crossref={VOLUME}, pages={3}}",
        "@proceedings{volume, title={Walls}, year=1999, pages={400}, keywords={all}, doi={10.1234/v}}",
    ]
    part, volume = read("\n".join(entries[::order]))[::order]
    assert (part.title, part.venue, part.year, part.keywords, part.doi) == ("Moss", "Walls", 1999, (), "")
    assert part.fields["pages"] == "3"
    assert volume.keywords == ("all",)


def test_crossref_in_a_circle_or_to_nowhere():
    records = read("@misc{a, crossref={b}} @misc{b, crossref={a}, year=2001} @misc{c, crossref={gone}}")
    assert [record.year for record in records] == [2001, 2001, None]


def test_biblatex_names():
    record = one("title={Moss}, subtitle={A survey}, date={2009-03-01/2010}, journaltitle={Walls}")
    assert (record.title, record.year, record.venue) == ("Moss: A survey", 2009, "Walls")


@pytest.mark.parametrize(
    ("value", "year"), [("2019a", 2019), ("1998/1999", 1998), ("{2016}", 2016), ("in press", None), ("19xx", None)]
)
def test_years(value, year):
    assert one(f"year = {{{value}}}").year == year


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("title = {A}\n year = {2019}\n}", "a comma is missing after the title"),
        ("title = {A}},\n year = {2019}\n}", "closing brace too many"),
        ("year = {2019},\n title = {A}}\n}", "closing brace too many"),
        ("title = {A} b},\n year = {2019}\n}", "the title ends before"),
        ("title = {A {b},\n year = {2019}\n}", "the title's opening brace is never closed"),
        ("abstract = {A {{b},\n year = {2019}\n}", "the abstract's opening brace is never closed"),
        ('title = "A,\n year = {2019}\n}', "the title's opening quote is never closed"),
        ("title = {A},\n year = {2019},", 'closing "}" is missing'),
        ("title = }{A},\n year = {2019}\n}", "the title has no value"),
        ("type = {Post}},\n title = {@moss {Hello}}\n}", "closing brace too many"),
        ("title {A}\n}", "is no field"),
        ("title = {A} #\n}", "the title has no value"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_broken_entry_is_reported_and_the_rest_read(body, cause, line_end):
    text = f"{BEFORE}@article{{bad,\n {body}{AFTER}".replace("\n", line_end)
    before, problem, after = read(text)
    assert (before.id, after.id, after.title) == ("before", "after", "Ferns in wells")
    assert str(problem).startswith('refs.bib:5: entry "bad": ')
    assert cause in problem.message


@pytest.mark.parametrize("head", ["@article{bad\n", "@article bad,\n"])
def test_a_broken_head_is_reported(head):
    kinds = [type(item) for item in read(f"{BEFORE}{head} title = {{A}}\n}}{AFTER}")]
    assert kinds == [Record, Problem, Record]


def test_recovery_misses_no_entry_and_revives_none():
    items = read("@misc{bad, a={b} c={d}}\n% @misc{old, title={A}}\n\n@misc{bare}\n@misc{worse, title}\n")
    assert [getattr(item, "id", None) for item in items] == [None, "bare", None]


def test_an_entry_quoted_in_an_abstract_is_text():
    record, after = read("@article{a,\n abstract = {Cite it as\n@misc{b,\n title={B}}\n please.},\n}" + AFTER)
    assert record.abstract == "Cite it as @miscb, title=B please."
    assert after.id == "after"


def test_an_unclosed_quoted_entry_invents_no_record():
    problem, after = read("@article{a,\n abstract = {Start with\n@misc{ and go on.},\n year=2001\n}" + AFTER)
    assert (problem.entry, after.id) == ("a", "after")


def test_control_characters_never_reach_a_record():
    record = one("title = {Moss\0on\x1b[2Jwalls&#0;}, note = {a\0b\x9fc}")
    assert record.title == "Moss on [2Jwalls\ufffd"
    assert record.fields == {"note": "a b c"}


def test_macros_that_double_each_other_are_stopped():
    items = read('@string{a = "xx"}\n' + "@string{a = a # a}\n" * 60 + "@misc{k, note = a # a}")
    assert all("joined to more than" in item.message for item in items)
    assert items[-1].entry == "k"


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("@misc{a, title=" + "{" * 100_000 + "}" * 100_000 + "}", id="nested"),
        pytest.param("@misc{a, title=" + "{" * 100_000, id="unclosed"),
        pytest.param("@misc{a, title={{{b,\n" * 10_000, id="unclosed entries"),
        pytest.param("@comment{{}\n" * 10_000, id="unclosed comments"),
        pytest.param("@misc{a} " * 20_000, id="one line"),
        pytest.param("@misc{" * 50_000, id="heads"),
        pytest.param("@misc{a, " + "keywords={b}, url={c}, " * 10_000 + "}", id="repeats"),
        *(
            pytest.param(f"@misc{{a, title={{{unit * 50_000}}}, keywords={{{unit * 50_000}}}}}", id=unit)
            for unit in ("$1 ", "<a ", "&amp", "(", "\\verb|", "{\\$}x")
        ),
    ],
)
def test_degenerate_input_takes_linear_time(text):
    start = time.process_time()
    assert read(text)
    assert time.process_time() - start < 5
