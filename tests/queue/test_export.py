"""A job's results as BibTeX and RIS. All records here are invented."""

import pytest

import keymill

ENTRY = "@article{%s,\r\n title = {Café Crabs on Mud},\r\n abstract = {Young shore crabs feed at high tide.}%s\r\n}\r\n"
BIB = "% Mine\r\n" + ENTRY % ("bare", "") + ENTRY % ("twin", ", keywords = {crabs}") + "@book{cut, title = {A} b}\r\n"


@pytest.fixture
def refs(tmp_path):
    (path := tmp_path / "refs.bib").write_bytes(BIB.encode("cp1252"))
    return path


def extracted(client, paths, name):
    client.wait(client.ingest(paths, name))
    return client.wait(client.submit(name, "positionrank"))


def test_results_are_written_into_the_ingested_file(client, run_cli, refs, name):
    expected = keymill.add_keywords(refs, format="bibtex", method="positionrank", on_problem=lambda _: None).data
    job = extracted(client, refs, name)
    done = run_cli("results", job.id, "--output", refs)
    assert done.returncode == 0 and done.stderr.startswith("2 records read; 1 duplicate. Added ")
    assert refs.read_bytes() == expected and expected.count(b"keymill = ") == 1
    assert not client.add_keywords(job, refs).differs


def test_an_old_job_never_undoes_an_edit(client, refs, name):
    job = extracted(client, refs, name)
    refs.write_bytes(edited := refs.read_bytes().replace(b"Young", b"Old", 1))
    with pytest.raises(keymill.InputError, match="changed since it was read"):
        client.add_keywords(job, refs)
    client.wait(client.ingest(refs, name))
    outcome = client.add_keywords(job, refs)
    assert (outcome.unchanged["edited or removed since"], refs.read_bytes()) == (1, edited)


def test_other_sources_become_new_entries(client, refs, save, invent, name, tmp_path):
    job = extracted(client, [refs, save("rows.jsonl", [invent(1, keywords=[])])], name)
    outcome = client.add_keywords(job, out := tmp_path / "all.ris", top=2)
    assert [(change.record.id, len(change.add)) for change in outcome.changes] == [("bare", 2), ("p1", 2)]
    assert [(record.id, record.keywords) for record in keymill.read(out)] == [
        ("bare", ()),
        ("twin", ("crabs",)),
        ("p1", ()),
    ]
