"""The application, put together."""

from fastapi import FastAPI

from keymill import __version__, settings
from keymill.web import description, failures, pages, rest
from keymill.web.guard import Guard


def create_app(token: str) -> FastAPI:
    app = FastAPI(title="keymill", version=__version__, openapi_url="/api/openapi.json", docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token, hosts=settings.web_hosts(), refuse=failures.answer)
    failures.install(app)
    app.include_router(rest.router)
    app.include_router(pages.router)
    pages.install(app)
    description.complete(app)
    return app
