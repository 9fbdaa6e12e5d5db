"""Flower, the monitor of the queue, behind a password."""

import logging
import os
import socket

from keymill.errors import ServiceError

LOGIN = "keymill"
USUAL_PORT = 5555


def run_flower(*, host: str, port: int | None, password: str) -> None:
    """Serve in the foreground. With no port given, take the usual one, or else any that is free."""
    from flower import urls
    from flower.options import options
    from flower.views.monitor import Metrics

    from keymill.workers import logs
    from keymill.workers.app import app

    class PrivateMetrics(Metrics):  # type: ignore[misc]
        """Flower's own page of metrics ignores the login."""

        def prepare(self) -> None:
            self.get_current_user()

    logging.basicConfig()
    logs.use_format(logging.getLogger())
    urls.handlers.insert(0, ("/metrics", PrivateMetrics))
    options.basic_auth = [f"{LOGIN}:{password}"]
    options.tasks_columns = "name,args,state,result,received,runtime,worker"
    app.loader.import_default_modules()  # The slow step, so that little time passes between test and use.
    if problem := _port_problem(host, USUAL_PORT if port is None else port):
        if port is not None:
            raise ServiceError(f"Flower cannot listen on {host}:{port}: {problem}; choose another address")
        port = 0
    arguments = ["flower", f"--address={host}", f"--port={USUAL_PORT if port is None else port}"]
    status: int | None = app.start(arguments)
    # Flower has nothing to save, and its thread of events never ends if it is stopped while connecting.
    os._exit(status or 0)


def _port_problem(host: str, port: int) -> str | None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        return str(error.strerror).partition(" (")[0]
    return None
