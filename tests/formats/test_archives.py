"""Archives, benchmarks and limits, on files and in the queue. All records here are invented."""

import gzip
import io
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keymill import Client
from keymill.formats import Topics, limits, parse, read

BENCHMARK = {
    "set/docsutf8/1.txt": "Moss\nIt grows on walls.",
    "set/keys/1.key": "moss\r\nsun, moon\n",
    "set/docsutf8/2.txt": "Ferns like shade.",
    "set/keys/2.key": "",
    "set/language.txt": "english",
}
BIB = b"@misc{a, title={Lichen}}"


def as_zip(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


@pytest.mark.parametrize("name", ["set.zip", "folder/set", "folder"])
def test_a_benchmark(tmp_path, name):
    (tmp_path / "set.zip").write_bytes(as_zip(BENCHMARK))
    zipfile.ZipFile(tmp_path / "set.zip").extractall(tmp_path / "folder")
    assert [(r.id, r.title, r.abstract, r.keywords) for r in read([tmp_path / name])] == [
        ("1", "Moss", "It grows on walls.", ("moss", "sun, moon")),
        ("2", "", "Ferns like shade.", ()),
    ]


def test_keywords_without_a_document_are_reported():
    *_, problem = parse("a.zip", as_zip(BENCHMARK | {"set/keys/3.key": "x"}))
    assert str(problem).startswith("a.zip/set/keys/3.key: the keywords have no document")


def test_the_files_of_an_archive_and_their_topics(tmp_path):
    (tmp_path / "topics.csv").write_text("b.bib,own\nall.zip,shared\n")
    files = {"b.bib.gz": gzip.compress(BIB), "a.zip": as_zip({"c.csv": "title\nA"}), **BENCHMARK}
    data = as_zip(files | dict.fromkeys(["README.txt", "__MACOSX/b.bib", "logo.png"], "x"))
    assert [(r.source, r.topic) for r in parse("all.zip", data, topic=Topics(file=tmp_path / "topics.csv"))] == [
        ("all.zip/a.zip/c.csv", "shared"),
        ("all.zip/b.bib.gz", "own"),
        *[("all.zip/set", "shared")] * 2,
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (as_zip({"a.png": "x"}), "has no file that ends in"),
        (as_zip({"a.bib": BIB})[:-9], "damaged"),
        (as_zip({"[Content_Types].xml": "", "word/document.xml": ""}), "does not read"),
        (as_zip({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "workbook is damaged"),
        (as_zip({"b.zip": as_zip({"c.zip": as_zip({"a.bib": BIB})})}), "nest more than 2 deep"),
        (b"\xff\xd8\xff\xe0JFIF", "an image"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_give_nothing(data, cause):
    (problem,) = parse("a.zip", data)
    assert cause in problem.message


@given(st.data())
def test_a_damaged_archive_is_never_misread(data):
    packed = bytearray(as_zip({"a.bib": BIB}))
    packed[data.draw(st.integers(0, len(packed) - 1))] = data.draw(st.integers(0, 255))
    (item,) = parse("a.zip", bytes(packed))
    assert getattr(item, "message", "") or item.title == "Lichen"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_limit_on_a_whole_archive(monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_ARCHIVE", 1000)
    *_, problem = parse("a.zip", as_zip({f"{n}.bib": pack(BIB + b" " * 600) for n in range(2)}))
    assert str(problem).startswith("a.zip: the archive unpacks to more than")


def test_the_limits_on_a_record_and_a_file(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_RECORD", 5)
    problem, record = parse("a.bib", BIB + b"\n@misc{b, title={Moss}}")
    assert ('entry "a": the record has more than 5 characters' in str(problem), record.id) == (True, "b")
    monkeypatch.setattr(limits, "MAX_FILE", 9)
    (tmp_path / "a.bib").write_bytes(BIB)
    assert "the limit" in next(read([tmp_path])).message


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_gzip_file_past_the_limit_is_refused_without_being_held(tmp_path):
    (path := tmp_path / "a.bib.gz").write_bytes(gzip.compress(b" " * (1 << 20)) * 600)
    code = (
        "import resource, sys; from keymill.formats import read;"
        "resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20)); print(*read(sys.argv[1:]))"
    )
    assert "unpacks to more than 512 MiB" in subprocess.check_output([sys.executable, "-c", code, path], text=True)


def test_tables_and_archives_through_the_queue(stack, run_cli, tmp_path):
    (tmp_path / "a.csv").write_text("Name;Body\nTidal turbines;Storms damage tidal turbines.\n")
    (tmp_path / "b.zip").write_bytes(as_zip({"c.bib": BIB, "empty.ris": "", **BENCHMARK}))
    done = run_cli("ingest", tmp_path, "--collection", "packed", "--columns", "title=Name,abstract=Body")
    assert done.returncode == 3
    assert "b.zip/empty.ris: the file is empty" in done.stderr
    with Client() as client:
        job = client.wait(client.submit("packed", "positionrank"), timeout=60)
        assert sorted((result.title, result.status) for result in client.results(job)) == [
            ("", "ok"),
            ("Lichen", "title-only"),
            ("Moss", "ok"),
            ("Tidal turbines", "ok"),
        ]
