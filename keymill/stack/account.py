"""The account that the servers run under. It is the user's own, unless the user is root."""

import os
import pwd
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keymill import settings
from keymill.errors import ServiceError

# Not `nobody`: unrelated services share that account, and all of them could read the data.
ACCOUNTS = ("keymill", "postgres", "daemon")
# A socket's path has at most 103 bytes on macOS and 107 on Linux. This leaves room for its name.
LONGEST_SOCKET_FOLDER = 80


@dataclass(frozen=True)
class Account:
    name: str
    uid: int
    gid: int

    @property
    def is_ours(self) -> bool:
        return self.uid == os.geteuid()

    def process_options(self) -> dict[str, Any]:
        """The options of `subprocess.Popen` for a server: this account, and little of our environment."""
        kept = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
        identity = {} if self.is_ours else {"user": self.uid, "group": self.gid, "extra_groups": []}
        return {"env": kept | {"LC_ALL": "C"}, "cwd": "/", **identity}

    def run(self, command: Sequence[str | Path], stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, input=stdin, capture_output=True, errors="replace", **self.process_options())

    def take(self, path: Path) -> None:
        if not self.is_ours:
            os.chown(path, self.uid, self.gid, follow_symlinks=False)

    def make_folder(self, path: Path) -> Path:
        path.mkdir(mode=0o700, exist_ok=True)
        self.take(path)
        return path

    def has_to_itself(self, path: Path) -> bool:
        try:
            found = path.lstat()
        except OSError:
            return False
        return found.st_uid == self.uid and stat.S_ISDIR(found.st_mode) and not found.st_mode & 0o077


def choose(data: Path) -> Account:
    """The account for the servers. Root keeps to the one that owns `data`, once that exists."""
    if os.geteuid() != 0:
        return Account("your account", os.geteuid(), os.getegid())
    owner = data.stat().st_uid if data.exists() else 0
    known = [Account(entry.pw_name, entry.pw_uid, entry.pw_gid) for entry in pwd.getpwall() if entry.pw_uid]
    owners = [account for account in known if account.uid == owner]
    usual = [account for name in ACCOUNTS for account in known if account.name == name]
    if not owners and not usual:
        raise ServiceError(
            "PostgreSQL refuses to run as root, and there is no account to run it under; "
            "make one with `useradd --system keymill`"
        )
    return (owners or usual)[0]


def check_reaches_home(account: Account) -> None:
    if account.is_ours:
        return
    home = settings.home().resolve()
    for step in [*reversed(home.parents), home]:
        if account.run(["/bin/sh", "-c", 'test -x "$0"', step]).returncode:
            raise ServiceError(
                f'{home}: the servers do not run as root, and their account "{account.name}" may not enter '
                f"{step}; set KEYMILL_HOME to a new folder that it can reach, such as /var/lib/keymill, "
                "or run keymill as an ordinary user"
            )


def socket_folder(account: Account, last: str) -> Path:
    """A short folder that only `account` can enter: in the home if that is possible, or else in /tmp."""
    in_home = settings.home() / "sockets"
    # The path goes into URLs and PostgreSQL's settings, which each quote in their own way.
    plain = all(character.isalnum() or character in "/._-" for character in str(in_home))
    if plain and str(in_home).isascii() and len(str(in_home)) <= LONGEST_SOCKET_FOLDER:
        account.make_folder(in_home).chmod(0o700)
        return in_home
    if _is_temporary(last) and account.has_to_itself(Path(last)):
        return Path(last)
    return account.make_folder(Path(tempfile.mkdtemp(prefix="keymill-sockets-", dir="/tmp")))


def remove_socket_folder(last: str) -> None:
    if _is_temporary(last):
        shutil.rmtree(last, ignore_errors=True)


def _is_temporary(sockets: str) -> bool:
    return sockets.startswith("/tmp/keymill-sockets-") and Path(sockets).parent == Path("/tmp")
