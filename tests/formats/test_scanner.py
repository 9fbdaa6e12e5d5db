"""The BibTeX scanner on generated files, with two other parsers as oracles."""

import bibtexparser
import pybtex.database
from hypothesis import given, settings
from hypothesis import strategies as st

from keymill.formats import parse
from keymill.formats.bibscan import Entry, field_places, scan
from keymill.formats.bibsyntax import Parser
from keymill.records import Record

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)

words = st.text("abZé1 \n,=#%()$-", max_size=10)
balanced = st.recursive(words, lambda inner: st.tuples(inner, inner).map("{0[0]}{{{0[1]}}}".format), max_leaves=7)
literals = balanced.map("{{{}}}".format) | balanced.map('"{}"'.format) | st.just("1999")
joined = st.lists(literals | st.sampled_from(["moss", "MOSS", "jul"]), min_size=1, max_size=3).map(" # ".join)
names = st.sampled_from(["title", "Note", "YEAR", "x-y", "a_b"])


@st.composite
def files(draw, values=joined, min_size=1):
    """The entries of a file, whose keys are k0, k1 and so on."""
    entries = []
    for number in range(draw(st.integers(min_size, 4))):
        space = draw(st.sampled_from(["", " ", "\n  ", "\r\n\t"]))
        fields = draw(st.dictionaries(names, values, min_size=1))
        body = "".join(f",{space}{name}{space}={space}{value}" for name, value in fields.items())
        entries.append(f"@Misc{{k{number}{body}{draw(st.sampled_from(['', ',']))}{space}}}")
    return entries


def collapsed(fields):
    return {name.lower(): " ".join(value.split()) for name, value in fields}


def scanned(text):
    return {entry.key: collapsed(entry.fields.items()) for entry in scan(text)}


@seeded
@given(files())
def test_agrees_with_pybtex(entries):
    text = '@string{moss = "Moss Letters"}\n' + "\n".join(entries)
    theirs = pybtex.database.parse_string(text, "bibtex").entries
    assert scanned(text) == {key: collapsed(entry.fields.items()) for key, entry in theirs.items()}


@seeded
@given(files(balanced.map("{{{}}}".format)))
def test_agrees_with_bibtexparser(entries):
    text = "\n".join(entries)
    theirs = bibtexparser.parse_string(text).entries
    assert scanned(text) == {e.key: collapsed((field.key, field.value) for field in e.fields) for e in theirs}


@seeded
@given(files(literals))
def test_places_point_at_entries_and_values(entries):
    text = "% header\n" + "\n\n".join(entries)
    for written, entry in zip(entries, scan(text), strict=True):
        assert text[entry.start : entry.end] == written
        assert entry.line == text[: entry.start].count("\n") + 1
        places = field_places(text, entry)
        assert {field.name: field.value for field in places} == entry.fields
        for field in places:
            assert text[field.start :].lower().startswith(field.name)
            assert text[field.value_start : field.end] in (field.value, f"{{{field.value}}}", f'"{field.value}"')


@seeded
@given(files(min_size=3), st.data())
def test_damage_to_one_entry_spares_the_others(entries, data):
    whole = scanned("\n\n".join(entries))
    place = data.draw(st.integers(len("@Misc{k1,"), len(entries[1]) - 1))
    damage = data.draw(st.sampled_from(["", "{", "}", '"', "{{", ","]))
    entries[1] = entries[1][:place] + damage + entries[1][place + (not damage) :]
    found = list(scan("\n\n".join(entries)))
    assert [item.key for item in found] == list(whole)
    for item in found[:1] + found[2:]:
        assert collapsed(item.fields.items()) == whole[item.key]


pieces = ["@misc{", "@string{", "@comment{", "@a(", "k,", "title=", "keywords=", "crossref=", "\\", "\\'", "\0"]
soup = st.lists(st.sampled_from([*pieces, *'{}{}",#%$\n k)']), max_size=30).map("".join)


@seeded
@given(soup)
def test_any_text_gives_records_or_problems(text):
    items = list(parse("refs.bib", f"@misc{{a, title={{{text}}}}}\n{text}".encode()))
    assert items
    for record in (item for item in items if isinstance(item, Record)):
        assert record.title == " ".join(record.title.split())
        assert "\0" not in "".join([record.id, record.title, *record.keywords, *record.fields.values()])


@seeded
@given(files(joined | soup))
def test_the_quick_path_reads_what_the_careful_one_does(entries):
    text = entries[0].replace("jul", "moss")
    first = next(scan(text))
    if isinstance(first, Entry) and not first.repeats:
        parser = Parser(text, len("@Misc{"), len(text), {})
        assert {field.name: field.value for field in parser.entry("}")} == first.fields
        assert parser.position == first.end
