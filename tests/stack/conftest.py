"""Stacks that a test may break, each in a home of its own."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from keymill.stack import control, state


@pytest.fixture(scope="session")
def server_path(stack) -> str:
    """Where the shared stack's programs are, so that no other stack installs them again."""
    return os.pathsep.join(str(Path(program).parent) for program in state.load().programs.values())


@pytest.fixture
def home(server_path, reachable_folder, monkeypatch):
    parent = Path(tempfile.mkdtemp(dir=reachable_folder))
    parent.chmod(0o711)
    monkeypatch.setenv("KEYMILL_HOME", str(parent / "home"))
    monkeypatch.setenv("KEYMILL_SERVER_PATH", server_path)
    yield parent / "home"
    control.down()
    shutil.rmtree(parent)
