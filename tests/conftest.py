"""What all tests share: a home of their own, real servers in it, and a way to run the command line."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

hypothesis_settings.register_profile("keymill", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("keymill")


def pytest_make_parametrize_id(val, argname):
    """Archives hold the time at which they were made, and every test process must find the same names."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def reachable_folder() -> Iterator[Path]:
    """Unlike pytest's temporary folders, this one lets the servers' account through when we are root."""
    folder = Path(tempfile.mkdtemp(prefix="keymill-test-", dir="/tmp"))
    folder.chmod(0o711)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session", autouse=True)
def temporary_home(reachable_folder) -> Iterator[Path]:
    """Keep every test, and every process that it starts, away from the user's own home and servers."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("KEYMILL_", "CELERY_", "FLOWER_")) and name != "KEYMILL_SERVER_PATH":
                patch.delenv(name)
        patch.setenv("KEYMILL_HOME", str(reachable_folder / "home"))
        yield reachable_folder / "home"


@pytest.fixture(scope="session")
def stack(temporary_home):
    """PostgreSQL, Redis, one worker with two processes, and Flower, as a `keymill.stack.control.Stack`."""
    from keymill.stack import control

    try:
        yield control.up(workers=1, processes_each=2)
    finally:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("KEYMILL_HOME", str(temporary_home))
            control.down()


@pytest.fixture(scope="session")
def run_cli():
    def run(*args, input=None) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", "keymill", *map(str, args)]
        return subprocess.run(command, input=input or "", capture_output=True, encoding="utf-8", timeout=300)

    return run


@pytest.fixture(scope="session")
def shared_data() -> Path:
    """Real bibliographies, which are not distributed with keymill."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not os.access(folder, os.R_OK | os.X_OK):
        pytest.skip(f"the real bibliographies are not in {folder}")
    return folder
