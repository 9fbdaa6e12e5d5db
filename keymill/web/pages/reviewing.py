"""Reviewing an extraction, an entry at a time."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from keymill.errors import UsageError
from keymill.web import services
from keymill.web.pages.rendering import page, see
from keymill.workers.client import Client

router = APIRouter(prefix="/jobs/{job_id}/review")

_VERDICTS = {"accepted": True, "rejected": False, "open": None}


@router.get("")
def start(job_id: int, number: int = 1) -> Response:
    return see(f"/jobs/{job_id}/review/{number}")


@router.get("/{number}")
def sheet(client: services.SharedClient, job_id: int, number: int) -> Response:
    return _page(client, job_id, number)


@router.get("/{number}/next-without-keywords")
def skip(client: services.SharedClient, job_id: int, number: int) -> Response:
    client.review.sheet(job_id, number)
    if found := client.review.next_without_keywords(job_id, number):
        return start(job_id, found)
    return _page(client, job_id, number, notice="every later entry has keywords")


@router.post("/{number}")
def decide(
    client: services.SharedClient,
    job_id: int,
    number: int,
    phrase: Annotated[str, Form()] = "",
    verdict: Annotated[Literal["accepted", "rejected", "open"], Form()] = "accepted",
) -> Response:
    try:
        client.review.decide(job_id, number, phrase, _VERDICTS[verdict])
    except UsageError as error:
        return _page(client, job_id, number, 422, str(error))
    return start(job_id, number)


def _page(client: Client, job_id: int, number: int, status: int = 200, notice: str = "") -> Response:
    found, names = client.review.sheet(job_id, number), {value: name for name, value in _VERDICTS.items()}
    return page("review", status, job=client.job(job_id), number=number, sheet=found, verdicts=names, notice=notice)
