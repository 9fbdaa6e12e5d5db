"""An extraction's phrases, trends and topics, read from what an explore job has stored."""

from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path, Query, Response

from keymill.db.subjects import Subject
from keymill.web import services
from keymill.web.pages.rendering import page
from keymill.workers.client import Client

router = APIRouter(prefix="/explore/{job_id}")

PER_PAGE = 25
MOST_YEARS = 30
PageNumber = Annotated[int, Query(alias="page", ge=1, le=10**7)]


@router.get("")
def overview(client: services.SharedClient, job_id: int, search: str = "", at: PageNumber = 1) -> Response:
    shared = _shared(client, job_id)
    phrases = client.browse.subjects(job_id, "phrase", (at - 1) * PER_PAGE, PER_PAGE + 1, search.strip())
    topics = client.browse.subjects(job_id, "topic")
    more = len(phrases) > PER_PAGE
    return page("explore", phrases=phrases[:PER_PAGE], topics=topics, search=search, at=at, more=more, **shared)


@router.get("/{kind}/{number}")
def subject(
    client: services.SharedClient,
    job_id: int,
    kind: Literal["phrase", "topic"],
    number: Annotated[int, Path(ge=1, le=10**7)],
    at: PageNumber = 1,
) -> Response:
    shared = _shared(client, job_id)
    if not (found := client.browse.subjects(job_id, kind, number - 1, 1)):
        raise HTTPException(404, f"job {job_id} has no {kind} {number}")
    papers = client.browse.papers(job_id, found[0], (at - 1) * PER_PAGE, PER_PAGE)
    return page("subject", subject=found[0], papers=papers, at=at, more=at * PER_PAGE < found[0].papers, **shared)


def _shared(client: Client, job_id: int) -> dict[str, object]:
    job = client.job(job_id)
    if (job.kind, job.state) != ("explore", "done"):
        raise HTTPException(404, f"job {job_id} is no finished explore job; choose Explore on an extraction's page")
    (everything,) = client.browse.subjects(job_id, "all")
    years = sorted(everything.years)[-MOST_YEARS:]

    def trend(subject: Subject) -> list[tuple[int, int, float]]:
        """Each year, with the subject's papers, and their share of that year's."""
        counts = {year: subject.years.get(year, 0) for year in years}
        return [(year, papers, papers / everything.years[year]) for year, papers in counts.items()]

    collection = client.browse.collection_of(job.needs[0])
    return {"job": job, "everything": everything, "years": years, "trend": trend, "collection": collection}
