"""Writing with phrases that the test chooses, so that no method has to run."""

import pytest

from keymill import Keyphrase, Result
from keymill.api.bibliography import from_files
from keymill.api.policy import Policy
from keymill.api.sources import Source


@pytest.fixture(scope="session")
def write():
    def write(
        inputs,
        output=None,
        phrases=("shore crabs", "tides"),
        *,
        format=None,
        also=(),
        redo=False,
        dry_run=False,
        meanwhile=lambda: None,
        **reading,
    ):
        def rank(records):
            meanwhile()
            return [Result(r.id, r.title, "ok", tuple(Keyphrase(p, 0.5, ()) for p in phrases)) for r in records]

        bibliography = from_files(Source(inputs, on_problem=lambda _: None, **reading), None, format, output or inputs)
        return bibliography.write(rank, Policy.make("positionrank", None, None, also, redo), dry_run)

    return write


@pytest.fixture
def save(tmp_path):
    def save(content, name="refs.bib"):
        (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
