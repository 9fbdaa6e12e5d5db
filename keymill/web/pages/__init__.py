"""The pages."""

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import PlainTextResponse

router = APIRouter(include_in_schema=False)


def install(app: FastAPI) -> None:
    """Mount the static files."""


def error_page(request: Request, status: int, message: str) -> Response:
    return PlainTextResponse(message, status)
