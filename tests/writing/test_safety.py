"""What must never be lost, and conversions. All records here are invented."""

import json
import os
import subprocess
import sys

import pybtex.database
import pytest

import keymill
from keymill import InputError, UsageError
from keymill.formats.marks import GENERATED, listed

CRABS = """@article{crabs,
  title = {Tidal Rhythms of Shore Crabs},
  author = {M{\\"u}ller, Ann and {Mud and Sand Trust}},
  journal = {Crab Letters}, year = 2019, pages = {3--9}, publisher = {Ebb \\& Flow}, owner = {ann},
  abstract = {Young shore crabs feed at high tide. We track the tidal rhythms of shore crabs, with 95% success.},
}
"""
GULLS = "@article{gulls, title = {Gulls}, abstract = {Herring gulls drop crabs.}, keywords = {gulls}}\n"


def test_permissions_and_symbolic_links_are_kept(write, save, tmp_path):
    (path := save(CRABS)).chmod(0o640)
    (link := tmp_path / "link.bib").symlink_to(path.name)
    write(link)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640 and "keymill" in path.read_text()
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("prepare", "message"),
    [(lambda path: path.chmod(0o444), "read-only"), (lambda path: os.link(path, f"{path}~"), "hard links")],
)
def test_a_file_that_a_rename_would_wrong_is_refused(write, save, prepare, message):
    prepare(path := save(CRABS))
    with pytest.raises(InputError, match=message):
        write(path)
    assert path.read_text() == CRABS


def test_an_edit_made_during_the_run_is_kept(write, save, tmp_path):
    path = save(CRABS)
    with pytest.raises(InputError, match="changed since it was read"):
        write(path, meanwhile=lambda: path.write_text(CRABS + GULLS))
    assert path.read_text() == CRABS + GULLS and list(tmp_path.iterdir()) == [path]


def test_a_run_killed_while_writing_leaves_the_file_whole(save):
    script = (
        "import keymill, os, sys; os.fsync = lambda _: os.kill(os.getpid(), 9);"
        "keymill.add_keywords(sys.argv[1], sys.argv[1], method='positionrank')"
    )
    assert subprocess.run([sys.executable, "-c", script, path := save(CRABS)]).returncode == -9
    assert path.read_text() == CRABS


def test_writing_in_place_never_drops_a_field(write, save):
    table = save("title,abstract,shelf\nCrabs,They feed.,4\n", "refs.csv")
    with pytest.raises(UsageError, match="would drop fields"):
        write(table, format="bibtex")
    with pytest.raises(UsageError, match="by its name"):
        write(bib := save(CRABS), format="ris")
    with pytest.raises(UsageError, match="one of several inputs"):
        write([bib, save(GULLS, "gulls.bib")], bib)
    assert bib.read_text() == CRABS


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text + GULLS,
        lambda text: "% My remark\n" + text,
        lambda text: text + "@article{cut, title = {Never closed\n",
        lambda text: text.replace("owner", "note = {Mine}, owner"),
        lambda text: text.replace("keywords = {", "keywords = {mine, "),
    ],
)
def test_another_bibliography_is_replaced_only_if_nothing_of_it_is_lost(write, save, tmp_path, edit):
    write(path := save(CRABS), other := tmp_path / "other.bib")
    assert write(path, other, phrases=["mud"]).differs
    other.write_text(edited := edit(other.read_text()))
    with pytest.raises(UsageError, match="would be lost"):
        write(path, other)
    assert (other.read_text(), path.read_text()) == (edited, CRABS)


def test_a_conversion_keeps_the_record_and_the_mark(write, save, tmp_path):
    def facts(path):
        (record,) = keymill.read(path)
        named = record.id, record.title, record.authors, record.venue, record.year, record.abstract, record.keywords
        return *named, listed(record, GENERATED)

    write(bib := save(CRABS), phrases=["crabs, shore", "R&D"])
    write(bib, ris := tmp_path / "out.ris")
    write(ris, back := tmp_path / "back.bib")
    assert facts(bib) == facts(ris) == facts(back)
    assert {"SP  - 3", "EP  - 9", "PB  - Ebb & Flow", "N1  - owner: ann"} <= set(ris.read_text().splitlines())
    assert len(pybtex.database.parse_file(back).entries["crabs"].persons["author"]) == 2


def test_new_entries_get_keys_and_fields_that_bibtex_takes(write, save, tmp_path):
    row = {"title": "Open { brace", "abstract": "50% \\ off", "Cited by": 3, "source": "Scopus", "keywords": ["a, b"]}
    rows = save("".join(json.dumps(row | {"id": key}) + "\n" for key in ("crabs", "a b,c", "a b,c")), "rows.jsonl")
    write([save(CRABS), rows], out := tmp_path / "all.bib")
    assert list(pybtex.database.parse_file(out).entries) == ["crabs", "crabs-2", "a_b_c", "a_b_c-2"]
    last = keymill.read(out)[-1]
    assert (last.title, last.abstract, last.keywords) == ("Open { brace", "50% \\ off", ("a, b",))
    assert last.fields["cited_by"] == "3"


def test_generated_keywords_are_no_gold_and_weak_ones_are_left_out(save):
    path = save(CRABS + GULLS)
    scores = {found.phrase: found.score for found in keymill.extract(path, top=30)[0].keyphrases}
    every = keymill.add_keywords(path, format="bibtex", top=30, min_score=0).changes[0].add
    strong = keymill.add_keywords(path, path, top=30).changes[0].add
    assert 0 < len(strong) < len(every) and min(map(scores.get, strong)) >= 0.1
    assert keymill.score(path, ["positionrank"]).scored == 1


def test_the_command_shows_changes_then_makes_them(run_cli, save):
    path = save(text := CRABS + GULLS + GULLS + "@book{kelp, title = {Kelp}}\n@book{cut, title = {A} year = 2}\n")
    command = "extract", path, "--output", path, "--method", "positionrank", "--top", "1"
    dry = run_cli(*command, "--dry-run")
    assert path.read_text() == text and dry.stdout.count("\n  + ") == 1
    done = run_cli(*command)
    named, summary = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (3, "") and 'entry "cut"' in named
    assert summary.startswith(
        "4 records read; 1 without abstract; 1 duplicate; 1 unreadable (a comma is missing after the title). "
        "Added 1 keyword to 1 record."
    )
    assert f"keywords = {{{dry.stdout.partition('+ ')[2].strip()}}}" in path.read_text()


def test_results_replace_earlier_results_but_no_table_of_papers(run_cli, save, tmp_path):
    command = "extract", save(CRABS.replace("Tidal", "Café")), "--method", "positionrank", "--output"
    for _ in range(2):
        assert run_cli(*command, tmp_path / "out.csv").returncode == 0
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfid,title")
    table = save(text := "Title,Abstract\nGulls,They fly.\n", "papers.csv")
    assert (run_cli(*command, table).returncode, table.read_text()) == (2, text)
