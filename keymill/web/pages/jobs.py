"""Watching and steering jobs, and reading an evaluation's report."""

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from keymill.evaluation import views
from keymill.web import services
from keymill.web.pages.rendering import NO_SCRIPTS, page, see

router = APIRouter(prefix="/jobs")

_MOST_JOBS = 100


@router.get("")
def jobs(client: services.SharedClient) -> Response:
    return page("jobs", jobs=client.jobs(_MOST_JOBS)[::-1], most=_MOST_JOBS)


@router.get("/{job_id}")
def job(client: services.SharedClient, job_id: int) -> Response:
    *needed, found = client.browse.family(job_id)
    if found.kind == "explore" and found.state == "done":
        return see(f"/explore/{job_id}")
    return page(
        "job",
        job=found,
        needed=needed,
        collection=client.browse.collection_of(job_id),
        unserved=client.unserved_queues(job_id),
        problems=[] if found.active else client.problems(job_id),
        libraries=client.browse.collections(),
    )


@router.post("/{job_id}/cancel")
def cancel(client: services.SharedClient, job_id: int) -> Response:
    return see(f"/jobs/{client.cancel(job_id).id}")


@router.post("/{job_id}/retry")
def retry(client: services.SharedClient, job_id: int) -> Response:
    return see(f"/jobs/{client.retry(job_id).id}")


@router.post("/{job_id}/explore")
def explore(client: services.SharedClient, job_id: int) -> Response:
    return see(f"/jobs/{client.explore(job_id).id}")


@router.get("/{job_id}/report")
def report(client: services.SharedClient, job_id: int) -> Response:
    return HTMLResponse(views.render(client.report(job_id), "html"), headers=NO_SCRIPTS)
