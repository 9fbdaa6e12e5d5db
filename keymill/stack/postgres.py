"""The private PostgreSQL server: its data folder, and the command that serves it."""

import secrets
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from keymill import settings
from keymill.errors import ServiceError
from keymill.stack import probes, processes
from keymill.stack.account import Account
from keymill.stack.programs import Program

MAJORS = range(14, 100)
PORT = 5432  # Only a part of the socket's name. It is always given, so that PGPORT has no say.


def data_folder() -> Path:
    return settings.home() / "postgres" / "data"


def url(sockets: str, password: str) -> str:
    return f"postgresql://keymill:{password}@/keymill?host={sockets}&port={PORT}"


def program() -> Program:
    """What can serve the data: once it exists, only the major version that made it."""
    majors, title = MAJORS, "PostgreSQL"
    with suppress(FileNotFoundError, ValueError):
        major = int((data_folder() / "PG_VERSION").read_text())
        majors, title = range(major, major + 1), f"PostgreSQL {major}"
    return Program(title, ("postgres",), "postgresql", majors, "KEYMILL_DATABASE_URL", ("initdb",))


def service(postgres: Path, account: Account, sockets: str, password: str) -> processes.Service:
    options = {
        "listen_addresses": "",
        "port": PORT,
        "unix_socket_directories": sockets,
        "unix_socket_permissions": "0700",
    }
    return processes.Service(
        "postgres",
        [str(postgres), "-D", str(data_folder()), *(f"--{name}={value}" for name, value in options.items())],
        is_ready=partial(probes.passes, probes.check_database, url(sockets, password)),
        account=account,
        before_start=partial(_clear_remains, sockets),
    )


def create(postgres: Path, account: Account, password: str) -> None:
    """Make the data folder. It takes its name only when it is complete."""
    draft = account.make_folder(data_folder().parent) / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    # initdb reads a password only from a file, and this one is replaced at once.
    first_password = draft.with_name("first-password")
    first_password.unlink(missing_ok=True)
    with first_password.open("x") as stream:
        stream.write(secrets.token_hex(16))
    account.take(first_password)
    options = ["--username=keymill", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
    _run(account, [postgres.with_name("initdb"), "-D", draft, "--pwfile", first_password, *options])
    first_password.unlink()
    _execute(postgres, account, draft, f"CREATE DATABASE keymill\n{_password_statement(password)}")
    draft.rename(data_folder())


def set_password(postgres: Path, account: Account, sockets: str, password: str) -> None:
    """Take over data whose password is not known, such as a folder restored from a backup."""
    processes.stop(["postgres"])
    _clear_remains(sockets)
    _execute(postgres, account, data_folder(), _password_statement(password))


def _password_statement(password: str) -> str:
    return f"ALTER ROLE keymill PASSWORD '{password}'"


def _execute(postgres: Path, account: Account, data: Path, statements: str) -> None:
    options = ["--exit_on_error=on", "--log_min_error_statement=panic"]  # A statement may hold the password.
    _run(account, [postgres, "--single", "-D", data, *options, "postgres"], statements + "\n")


def _run(account: Account, command: list[str | Path], stdin: str = "") -> None:
    done = account.run(command, stdin)
    if done.returncode:
        raise ServiceError(
            f"{data_folder()}: the database could not be set up. {command[0]} says:\n{done.stderr.strip()}\n"
            "Mend the cause and run `keymill up` again."
        )


def _clear_remains(sockets: str) -> None:
    """End what a killed server left running, and remove its lock files, whose pid may be in use again."""
    data = data_folder().resolve()
    processes.kill(
        [
            process
            for process in psutil.process_iter(["name", "cwd"])
            if process.info["name"] == "postgres" and process.info["cwd"] == str(data)
        ]
    )
    # PostgreSQL still refuses to start while any process holds the shared memory of this data folder.
    (data / "postmaster.pid").unlink(missing_ok=True)
    Path(sockets, f".s.PGSQL.{PORT}.lock").unlink(missing_ok=True)
