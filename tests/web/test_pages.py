"""The pages without a browser, on invented papers."""

import json
import re
from pathlib import Path

import pytest

from keymill import Client

PAPERS = Path(__file__).parents[2] / "examples" / "papers.bib"


@pytest.fixture(scope="module")
def submit(http):
    """Send a form, and wait for the job that it starts."""

    def send(path, **form):
        response = http.post(path, **form)
        assert response.status_code == 303, response.text
        with Client() as client:
            job = client.wait(int(response.headers["location"].removeprefix("/jobs/")), timeout=120)
        assert job.state == "done", job.message
        return job.id

    return send


@pytest.fixture(scope="module")
def extraction(submit):
    row = {"id": "x", "title": "Shore crabs", "abstract": "Shore crabs follow tidal rhythms.", "year": 2019}
    files = [("files", ("papers.bib", PAPERS.read_bytes())), ("files", ("more.jsonl", json.dumps(row)))]
    submit("/upload", files=files, data={"collection": "paged"})
    return submit("/collections/paged/extract", data={"method": "positionrank"})


def test_trying_marks_phrases_and_keeps_markup_as_text(http):
    form = {"abstract": "<b>Bold</b> shore crabs follow tidal rhythms.", "methods": ["positionrank", "yake"]}
    html = http.post("/", data=form).text
    assert re.search(r"<mark[^>]*>tidal rhythms</mark>", html)
    assert "<b>Bold" not in html
    assert "</span>yake</h2>" in html


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"methods": "yake"}, "no text"),
        ({"abstract": "Shore crabs."}, "choose 1 to 4"),
        ({"abstract": "Shore crabs.", "methods": "embedrank encoder=mine"}, "does not allow"),
    ],
)
def test_a_refused_attempt_keeps_its_text(http, form, message):
    response = http.post("/", data=form)
    assert response.status_code == 422
    assert message in response.text
    assert f">{form.get('abstract', '')}</textarea>" in response.text


def test_exploring_counts_the_papers_behind_a_phrase(http, submit, extraction):
    job = submit(f"/jobs/{extraction}/explore")
    assert submit(f"/jobs/{extraction}/explore") == job
    with Client() as client:
        results = list(client.results(extraction))
        (top,) = client.browse.subjects(job, "phrase", 0, 1)
        topics = client.browse.subjects(job, "topic")
    forms = {top.name.lower().removesuffix("s") + ending for ending in ("", "s")}
    titles = [result.title for result in results if forms & {one.phrase.lower() for one in result.keyphrases}]
    assert top.papers == sum(top.years.values()) == len(titles) > 1
    html = http.get(f"/explore/{job}/phrase/1").text
    assert sorted(re.findall(r'/review/\d+">([^<]*)</a>', html)) == sorted(titles)
    assert http.get(f"/explore/{job}/topic/1").text.count("<article>") == topics[0].papers
    assert "<article>" not in http.get(f"/explore/{job}/phrase/1?page=2").text
    assert "/phrase/26" in http.get(f"/explore/{job}?page=2").text
    assert "No phrase was found" in http.get(f"/explore/{job}", params={"search": "%\0"}).text


def test_each_file_can_be_downloaded_alone_or_with_the_others(http, extraction):
    assert http.post(f"/jobs/{extraction}/review/31", data={"phrase": "chronobiology"}).status_code == 303
    links = re.findall(r'href="([^"]*/download[^"]*)"', http.get("/collections/paged").text)
    converted, as_ris, untouched, joined, _ = (http.get(link.replace("&amp;", "&")) for link in links)
    assert untouched.content == PAPERS.read_bytes()
    assert converted.headers["content-disposition"].endswith("more.bib")
    assert "keywords = {chronobiology}" in converted.text
    assert "KW  - chronobiology" in as_ris.text
    assert joined.text == f"{untouched.text}\n{converted.text}"


def test_a_keyword_that_the_file_cannot_hold_is_not_dropped_in_silence(http, submit):
    submit("/upload", files={"files": ("held.bib", PAPERS.read_bytes())}, data={"collection": "held"})
    job = submit("/collections/held/extract", data={"method": "firstphrases"})
    http.post(f"/jobs/{job}/review/1", data={"phrase": "<i>Carcinus</i>"})
    response = http.get("/collections/held/download")
    assert "1 accepted keyword cannot be written" in response.text
    (query,) = re.findall(r'href="(\?[^"]*)"', response.text)
    assert http.get("/collections/held/download" + query.replace("&amp;", "&")).content == PAPERS.read_bytes()


def test_keywords_of_an_entry_that_left_its_file_are_not_dropped_in_silence(http, submit):
    submit("/upload", files={"files": ("keys.bib", PAPERS.read_bytes())}, data={"collection": "rekeyed"})
    job = submit("/collections/rekeyed/extract", data={"method": "firstphrases"})
    http.post(f"/jobs/{job}/review/1", data={"phrase": "chronobiology"})
    edited = PAPERS.read_bytes().replace(b"{expansion2018,", b"{other2018,")
    submit("/upload", files={"files": ("keys.bib", edited)}, data={"collection": "rekeyed"})
    response = http.get("/collections/rekeyed/download")
    assert response.status_code == 409
    assert re.search(r"expansion2018.*the file no longer has.*: chronobiology", response.text)
    assert http.get("/collections/rekeyed/download?anyway=1").content == edited


def test_a_keyword_survives_a_later_copy_of_its_entry_and_its_own_plural(http, submit):
    entry = "TY  - JOUR\nTI  - Shore crabs\nAB  - Shore crabs follow tidal rhythms.\nER  - \n\n"
    submit("/upload", files={"files": ("twice.ris", entry * 2)}, data={"collection": "twice"})
    job = submit("/collections/twice/extract", data={"method": "firstphrases"})
    for phrase in ("estuaries", "estuary"):
        http.post(f"/jobs/{job}/review/1", data={"phrase": phrase})
    assert re.findall(r"KW  - (\w+)", http.get("/collections/twice/download?format=ris").text) == ["estuary"] * 2


@pytest.mark.parametrize(
    ("path", "form", "message"),
    [
        ("/collections/paged/evaluate", {"methods": [f"yake window={n}" for n in range(2, 13)]}, "choose 1 to 10"),
        ("/collections/paged/extract", {"method": "yake", "where": "x" * 1001}, "at most 1000"),
        ("/", {"abstract": "Shore crabs.", "methods": "x" * 1001}, "at most 1000"),
    ],
)
def test_forms_have_the_limits_of_the_api(http, path, form, message):
    response = http.post(path, data=form)
    assert response.status_code == 422
    assert message in response.text


def test_an_evaluation_leads_to_its_report(http, submit, extraction):
    job = submit("/collections/paged/evaluate", data={"methods": ["positionrank", "firstphrases"]})
    assert f'href="/jobs/{job}/report"' in http.get(f"/jobs/{job}").text
    assert "Keyphrase evaluation: paged" in http.get(f"/jobs/{job}/report").text


@pytest.mark.parametrize(
    "path",
    [
        "/nowhere",
        "/collections/a%00b",
        "/collections/paged/download?file=99999999999",
        "/jobs/99999999999",
        "/jobs/{}/report",
        "/jobs/{}/review/0",
        "/jobs/{}/review/99999999999/next-without-keywords",
        "/explore/{}",
    ],
)
def test_a_wrong_address_gets_a_page_that_says_so(http, extraction, path):
    response = http.get(path.format(extraction))
    assert response.status_code in (404, 422)
    assert 'role="alert"' in response.text
