"""Serving the application."""

import errno
import logging
import socket

import uvicorn

from keymill.errors import ServiceError
from keymill.web.app import create_app
from keymill.workers import logs

USUAL_PORT = 8642


def serve(*, host: str, port: int | None, token: str) -> None:
    """Serve in the foreground. With no port given, take the usual one, or else any that is free."""
    logging.basicConfig()
    logs.use_format(logging.getLogger())
    logging.getLogger("uvicorn").setLevel(logging.INFO)
    # An access log would hold the token of the login link.
    config = uvicorn.Config(
        create_app(token),
        log_config=None,
        access_log=False,
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    with _listen(host, port) as listener:
        # Accepted sockets inherit this. Without it, a body waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        logging.getLogger("uvicorn").info("Listening on %s, port %d", *listener.getsockname()[:2])
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int | None) -> socket.socket:
    wanted = USUAL_PORT if port is None else port
    try:
        return socket.create_server((host, wanted), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(host, 0)
        cause = str(error.strerror).partition(" (")[0]
        raise ServiceError(f"keymill cannot listen on {host}:{wanted}: {cause}; choose another address") from None
