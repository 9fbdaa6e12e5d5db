"""Finding the programs of PostgreSQL and Redis on this machine, or installing them from conda-forge."""

import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from keymill import settings
from keymill.errors import ServiceError
from keymill.stack.account import Account

# Where package managers keep PostgreSQL off the PATH: Debian, Red Hat, Homebrew.
USUAL_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


@dataclass(frozen=True)
class Program:
    title: str
    names: tuple[str, ...]  # The first is the one that the package holds.
    package: str
    majors: range
    variable: str  # The setting for a server of one's own.
    companions: tuple[str, ...] = ()


def obtain(program: Program, account: Account, remembered: str | None, say: Callable[[str], None]) -> Path:
    """The path of a fitting program that `account` can run: the remembered one, while it still fits."""
    for path in _candidates(program, remembered):
        if _fits(program, path, account):
            return path
    prefix = settings.home() / "programs" / program.package
    say(f"Installing {program.title} from conda-forge into {prefix}")
    _install(program, prefix)
    path = prefix / "bin" / program.names[0]
    if not _fits(program, path, account):
        raise ServiceError(
            f"{path} was installed but does not run; install {program.title} with your package manager, "
            "or set KEYMILL_HOME to a folder on a disk that allows programs"
        )
    return path


def search_folders() -> list[Path]:
    if (chosen := os.environ.get("KEYMILL_SERVER_PATH")) is not None:
        return [Path(name).absolute() for name in chosen.split(os.pathsep) if name]
    usual = [path for pattern in USUAL_FOLDERS for path in sorted(Path("/").glob(pattern), reverse=True)]
    return [Path(name).absolute() for name in os.get_exec_path()] + usual


def _candidates(program: Program, remembered: str | None) -> Iterator[Path]:
    if remembered:
        yield Path(remembered)
    for folder in search_folders():
        for name in program.names:
            if found := shutil.which(folder / name):
                path = Path(found)
                # Redis acts on the name that it is called by, so only the way to companions is resolved.
                yield path.resolve() if program.companions else path


def _fits(program: Program, path: Path, account: Account) -> bool:
    try:
        banner = account.run([path, "--version"]).stdout
    except OSError:
        return False
    version = re.search(r"(?:\) |v=)(\d+)", banner)
    complete = all(path.with_name(name).exists() for name in program.companions)
    return complete and version is not None and int(version[1]) in program.majors


def _install(program: Program, prefix: Path) -> None:
    wanted = f"{program.package} >={program.majors.start},<{program.majors.stop}.0a0"
    umask = os.umask(0o022)  # The servers' account must be able to read what root installs.
    try:
        shutil.rmtree(prefix, ignore_errors=True)  # What an interrupted installation left.
        prefix.mkdir(parents=True)
        with tempfile.TemporaryDirectory(prefix="download-", dir=prefix.parent) as cache:
            asyncio.run(_download(wanted, prefix, Path(cache)))
    except Exception as error:  # rattler's errors share no narrower base.
        raise ServiceError(
            f"{program.title} is not on this machine, and conda-forge did not supply it: {error}\n"
            f'Check the network, install "{wanted}" with your package manager, '
            f"or set {program.variable} to a server of your own."
        ) from error
    finally:
        os.umask(umask)


async def _download(wanted: str, prefix: Path, cache: Path) -> None:
    import rattler

    packages = await rattler.solve(
        ["conda-forge"],
        [wanted],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(packages, prefix, cache_dir=cache / "packages", show_progress=False)
