"""What every request must pass: the host's name, its origin, the token and a limit on its size."""

import hmac
from collections.abc import Callable, Collection
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEALTH, LOGIN = "/api/health", "/login"
MOST_BYTES = 4 << 20
MOST_UPLOAD_BYTES = 256 << 20

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; img-src 'self' data:; "
    "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With "no-referrer", browsers would send our own forms with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


class Guard:
    """It stands before the routes, so that none can forget it."""

    def __init__(
        self, app: ASGIApp, token: str, hosts: Collection[str], refuse: Callable[[Request, Exception], Response]
    ) -> None:
        self._app, self._token, self._hosts, self._refuse = app, token, hosts, refuse
        # All ports of a host share their cookies, so each token has a cookie of its own name.
        self._cookie = f"keymill-{_derive(token, 'name')[:8]}"
        self._session = _derive(token, "session")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        request, app = Request(scope), self._app
        try:
            self._check_host(request)
            _check_site(request)
            if scope["path"] == LOGIN:
                app = self._log_in(request)
            elif scope["path"] != HEALTH:
                self._check_token(request)
            receive = _limited(request, receive)
        except HTTPException as error:
            app = self._refuse(request, error)
        await app(scope, receive, _with_headers(send))

    def _check_host(self, request: Request) -> None:
        """Another site can point its own name at this machine, and would then be our origin."""
        try:
            name = urlsplit(f"//{request.headers.get('host', '')}").hostname
        except ValueError:
            name = None
        if name not in self._hosts:
            raise HTTPException(403, "keymill does not answer to this host name; its operator can set KEYMILL_HOSTS")

    def _check_token(self, request: Request) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _same(token.strip(), self._token):
            return
        if not _same(request.cookies.get(self._cookie, ""), self._session):
            raise _unknown()
        if request.method not in ("GET", "HEAD") and not {"origin", "sec-fetch-site"} & set(request.headers):
            raise HTTPException(403, "the request does not say which site sent it; programs send the token instead")

    def _log_in(self, request: Request) -> Response:
        if not _same(request.query_params.get("token", ""), self._token):
            raise _unknown()
        response = RedirectResponse("/", 303)
        secure = request.scope["scheme"] == "https"
        response.set_cookie(self._cookie, self._session, 30 * 86400, httponly=True, samesite="lax", secure=secure)
        return response


def _check_site(request: Request) -> None:
    """Another site, or another port of this machine, may link to a page and do nothing else."""
    headers = request.headers
    is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not is_link
    if foreign or ("origin" in headers and headers["origin"].partition("://")[2] != headers["host"]):
        raise HTTPException(403, "the request comes from another site; use keymill's own pages")


def _limited(request: Request, receive: Receive) -> Receive:
    """A chunked body does not declare its size, so every body is also counted."""
    is_upload = request.headers.get("content-type", "").startswith("multipart/form-data")
    takes_files = not request.scope["path"].startswith("/api/") or request.scope["path"].endswith("/files")
    limit, size = MOST_UPLOAD_BYTES if is_upload and takes_files else MOST_BYTES, 0
    advice = "send fewer files at a time, or use `keymill ingest`" if is_upload else "upload long texts as files"
    too_large = HTTPException(413, f"the request has more than {limit >> 20} MiB, the limit; {advice}")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        if (size := size + len(message.get("body", b""))) > limit:
            raise too_large
        return message

    return counting


def _with_headers(send: Send) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in _HEADERS.items():
                headers.setdefault(name, value)
        await send(message)

    return sending


def _unknown() -> HTTPException:
    return HTTPException(
        401,
        "the token is missing or wrong; open the link that `keymill up` prints, "
        'or send its token as "Authorization: Bearer TOKEN"',
        {"WWW-Authenticate": "Bearer"},
    )


def _derive(token: str, purpose: str) -> str:
    return hmac.new(token.encode(), purpose.encode(), "sha256").hexdigest()


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
