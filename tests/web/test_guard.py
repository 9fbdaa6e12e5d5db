"""What the server refuses."""

import re
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from keymill.errors import UsageError
from keymill.stack import processes
from keymill.web import guard, pages
from keymill.web.app import create_app
from keymill.web.services import safe_recipe

TEXT = {"texts": ["An invented text on graph search."], "method": "firstphrases"}


@pytest.fixture
def stranger(server) -> Iterator[httpx.Client]:
    with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture
def browser(stranger, server) -> httpx.Client:
    stranger.get(server.link)
    return stranger


def test_without_the_token_only_health_answers(stranger):
    routes = iter_route_contexts(create_app("only-for-its-routes").routes)
    asked = {(method, re.sub(r"\{.*?\}", "1", route.path)) for route in routes for method in route.methods or ["GET"]}
    static = [f"/static/{file.name}" for file in Path(pages.__file__).parent.glob("static/*")]
    asked |= {("GET", path) for path in ["/docs", "/login", "/login?token=x", *static]}
    assert {("GET", "/"), ("GET", "/api/openapi.json"), ("POST", "/api/jobs/1/cancel")} < asked
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        answers = {each: stranger.request(*each, headers=headers).status_code for each in asked}
        assert {each: status for each, status in answers.items() if status != 401} == {("GET", "/api/health"): 200}


def test_the_link_logs_in_and_the_token_goes_nowhere_else(stranger, server):
    answer = stranger.get(server.link)
    assert (answer.status_code, answer.headers["location"]) == (303, "/")
    assert "HttpOnly" in answer.headers["set-cookie"]
    assert "SameSite" in answer.headers["set-cookie"]
    assert server.token not in answer.headers["set-cookie"] + processes.log_file("web").read_text()
    assert "script-src 'self';" in answer.headers["content-security-policy"]
    assert stranger.post("/api/extract", json=TEXT, headers={"Origin": server.url}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ],
)
def test_another_site_cannot_use_the_login(browser, headers):
    assert browser.post("/api/extract", json=TEXT, headers=headers).status_code == 403


def test_another_site_can_link_but_not_embed(browser):
    for use, status in {"document": 200, "iframe": 403, "script": 403}.items():
        headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": use}
        assert browser.get("/api/jobs", headers=headers).status_code == status


@pytest.mark.parametrize("host", ["elsewhere.invalid", "localhost.invalid:80", "["])
def test_an_unknown_host_name_is_refused(http, host):
    assert http.get("/api/jobs", headers={"Host": host}).status_code == 403


def test_a_large_body_is_refused_declared_or_chunked(http, server):
    chunks = (b" " * (guard.MOST_BYTES // 4) for _ in range(5))
    assert http.post("/api/extract", content=chunks, headers={"Content-Type": "application/json"}).status_code == 413
    headers = {"Content-Type": "multipart/form-data; boundary=b", "Content-Length": str(guard.MOST_UPLOAD_BYTES + 1)}
    with closing(HTTPConnection(server.url.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", "/api/collections/a/files", headers={**http.headers, **headers})
        assert connection.getresponse().status == 413


@pytest.mark.parametrize(
    ("choices", "reason"),
    [
        ({"parameters": {"tagger": "x"}}, "tagger"),
        ({"method": "yake Tagger=x"}, "tagger"),
        ({"method": "keybert encoder=x"}, "KEYMILL_ENCODERS"),
        ({"method": "keybert", "parameters": {"encoder": "./x"}}, "KEYMILL_ENCODERS"),
        ({"method": "ensemble", "parameters": {"methods": "yake,keybert encoder=x"}}, "KEYMILL_ENCODERS"),
        ({"method": "ENSEMBLE methods='yake,tfidf tagger=x'"}, "tagger"),
        ({"parameters": {"block": "terms.txt"}}, "unknown auto parameter"),
        ({"block": "terms.txt"}, "block"),
        ({"vocabulary": "terms.txt"}, "vocabulary"),
        ({"model": "a.model"}, "model"),
        ({"library": "papers.bib"}, "unknown collection"),
    ],
)
def test_no_request_names_a_file_or_a_model(http, choices, reason):
    for path, body in {"/api/extract": {"texts": ["Words."]}, "/api/jobs": {"selection": "nothing"}}.items():
        answer = http.post(path, json=body | choices)
        assert answer.status_code == 422
        assert reason in answer.json()["error"]


@pytest.mark.parametrize(
    ("choices", "reason"), [({"predictions": "a.csv"}, "predictions"), ({"methods": ["keybert encoder=x"]}, "encoder")]
)
def test_nor_does_an_evaluation(http, choices, reason):
    assert reason in http.post("/api/evaluations", json={"selection": "nothing"} | choices).json()["error"]


def test_the_operator_allows_encoders(monkeypatch):
    monkeypatch.setenv("KEYMILL_ENCODERS", "one, two")
    assert safe_recipe("keybert encoder=two").parameters["encoder"] == "two"
    for choices in ({"encoder": "three"}, {"block": "terms.txt"}, {"vocabulary": Path("terms.txt")}):
        with pytest.raises(UsageError, match=r"does not allow|cannot name a file"):
            safe_recipe("keybert", **choices)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"texts": ["a"] * 51}, "at most 50"),
        ({"texts": ["a " * 30_000] * 2}, "100,000"),
        ({"texts": ["a " * 6000], "method": "keybert"}, "10,000"),
        ({"texts": ["a"], "method": "auto train=true"}, "trains"),
    ],
)
def test_much_work_is_left_to_jobs(http, body, reason):
    assert reason in http.post("/api/extract", json=body).json()["error"]
