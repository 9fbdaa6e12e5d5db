"""The pages. They are rendered here, and their forms work without the scripts."""

from fastapi import APIRouter, FastAPI
from fastapi.staticfiles import StaticFiles

from keymill.web.pages import collections, exploring, jobs, reviewing, trying
from keymill.web.pages.rendering import error_page

__all__ = ["error_page", "install", "router"]

router = APIRouter(include_in_schema=False)
for _module in (trying, collections, jobs, reviewing, exploring):
    router.include_router(_module.router)


def install(app: FastAPI) -> None:
    app.mount("/static", StaticFiles(packages=[(__name__, "static")]))
