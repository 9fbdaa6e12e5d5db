"""The commands that start, stop and show the services of the queue."""

import json
import os
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from keymill.cli.output import say, table
from keymill.cli.queue import ListAs, ListFormat
from keymill.errors import ServiceError, UsageError

if TYPE_CHECKING:
    from keymill.db.roster import Load

app = typer.Typer()


@app.command()
def up(
    workers: Annotated[
        int | None, typer.Option(min=0, help="How many workers; remembered. At first one per core, from 2 to 4.")
    ] = None,
    processes: Annotated[
        int | None, typer.Option(min=1, help="Processes in each worker; remembered. At first 1.")
    ] = None,
) -> None:
    """Start PostgreSQL, Redis, workers, Flower and the pages in the background, or those of them that have stopped."""
    _require_unix()
    from keymill.stack import control

    stack = control.up(workers=workers, processes_each=processes, say=say)
    say(f"The queue is running, with its data in {stack.home}. Stop it with `keymill down`.")
    print(f"Pages:    {stack.web_address}/login?token={stack.token}")
    print(f"Flower:   {stack.flower_address}")
    print(f"Login:    {stack.flower_login}")
    print(f"Password: {stack.flower_password}")


@app.command()
def down() -> None:
    """Stop everything that `keymill up` started. The data is kept."""
    _require_unix()
    from keymill import settings
    from keymill.stack import control

    if stopped := control.down():
        say(f"Stopped {', '.join(sorted(stopped))}. The data is kept in {settings.home()}.")
    else:
        say(f"Nothing was running from {settings.home()}.")


@app.command()
def status(format: ListAs = ListFormat.table) -> None:
    """Show the services, the queues, the workers and the batches that are overdue."""
    _require_unix()
    from keymill.stack import control

    services = control.status()
    load = None
    if services[0].state == "running" or any(service.pid for service in services):
        try:
            load = control.load()
        except ServiceError as error:
            say(f"The queues cannot be shown: {error}")
    if format is ListFormat.json:
        work = msgspec.to_builtins(load) or dict.fromkeys(("queues", "workers", "overdue"))
        print(json.dumps({"services": [asdict(service) for service in services], **work}, indent=2))
        return
    rows = [[each.name, each.state, str(each.pid or ""), each.address or ""] for each in services]
    table(["service", "state", "pid", "address"], rows)
    if load:
        _show(load)
    if any(service.state == "stopped" for service in services):
        say("`keymill up` starts the services that are stopped.")


@app.command()
def worker(
    name: Annotated[str | None, typer.Option(help="The worker's name in Flower.")] = None,
    processes: Annotated[int, typer.Option(min=1, help="How many batches to work on at once.")] = 1,
    queue: Annotated[
        list[str] | None, typer.Option(help="Serve this queue only; may be repeated. By default, all that it can.")
    ] = None,
) -> None:
    """Run one worker in the foreground, here or on any machine that reaches the servers."""
    from keymill.workers.run import run_worker

    run_worker(name=name, processes=processes, queues=queue or None)


@app.command()
def flower(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default 5555, or else any free port.")] = None,
) -> None:
    """Run Flower in the foreground, with the login keymill and the password in KEYMILL_FLOWER_PASSWORD."""
    if not (password := os.environ.get("KEYMILL_FLOWER_PASSWORD")):
        raise UsageError("Flower has no password; set KEYMILL_FLOWER_PASSWORD, or let `keymill up` start it")
    from keymill.stack.flower import run_flower

    run_flower(host=host, port=port, password=password)


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default 8642, or else any free port.")] = None,
) -> None:
    """Run the pages and the REST API in the foreground, with the token in KEYMILL_TOKEN."""
    from keymill import settings

    if not (token := os.environ.get("KEYMILL_TOKEN")):
        raise UsageError("the server has no token; set KEYMILL_TOKEN, or let `keymill up` start it")
    settings.checked_token(token)
    from keymill.web import server

    server.serve(host=host, port=port, token=token)


@app.command()
def migrate() -> None:
    """Create or upgrade keymill's tables in the database. `keymill up` does this itself."""
    from keymill import settings
    from keymill.migrations import upgrade

    upgrade(settings.servers().database_url)
    say("The database is up to date.")


def _show(load: "Load") -> None:
    print()
    numbers = ["waiting", "running", "workers"]
    table(["queue", *numbers], map(msgspec.structs.astuple, load.queues), right=numbers)
    if load.workers:
        print()
        table(["worker", "queues"], [[each.name, ", ".join(each.queues)] for each in load.workers])
    if load.overdue:
        print()
        columns = ["job", "overdue batch", "queue", "attempts", "seconds late"]
        table(columns, map(msgspec.structs.astuple, load.overdue))
    for queue in load.queues:
        if queue.waiting + queue.running and not queue.workers:
            say(f"No worker serves the {queue.name} queue, so its batches wait.")


def _require_unix() -> None:
    if os.name != "posix":
        raise ServiceError("the private stack needs Linux or macOS; use WSL, or keymill's docker-compose.yml")
