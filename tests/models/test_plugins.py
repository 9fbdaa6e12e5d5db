"""Other packages' methods. The package here is the example of docs/extending.md, and records are invented."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from keymill.models.registry import METHODS

ROOT = Path(__file__).parents[2]
PAPERS = ROOT / "examples" / "papers.bib"
FILES = dict(re.findall(r"`(\S+)`:\n\n```\w+\n(.*?)```", (ROOT / "docs" / "extending.md").read_text(), re.DOTALL))


def install(folder, name, version, methods):
    (info := folder / f"{name.replace('-', '_')}.dist-info").mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    lines = [f"{method} = {target}\n" for method, target in methods.items()]
    (info / "entry_points.txt").write_text("".join(["[keymill.methods]\n", *lines]))


def install_example(folder, version="1.0"):
    project = tomllib.loads(FILES["pyproject.toml"])["project"]
    install(folder, project["name"], version, project["entry-points"]["keymill.methods"])
    for name, text in FILES.items():
        (folder / name).write_text(text)


@pytest.fixture
def site(tmp_path, monkeypatch):
    install_example(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    return tmp_path / "site"


@pytest.mark.parametrize(("score", "failure"), [("candidates.count", None), ("candidates.doc", "depend_on_the_batch")])
def test_the_suite_passes_the_example_and_fails_a_faulty_one(site, score, failure):
    (site / "titlewords.py").write_text(FILES["titlewords.py"].replace("candidates.count", score))
    done = subprocess.run([sys.executable, "-m", "pytest", "-qx"], cwd=site, capture_output=True, text=True)
    assert done.returncode == bool(failure), done.stdout
    assert (failure or "15 passed") in done.stdout


def test_broken_and_clashing_plugins_harm_no_other_method(site, run_cli):
    (site / "crashes.py").write_text("raise SystemExit('no licence')")
    targets = {"crashes": "crashes:X", "odd": "json:loads", "twice": "a:B", "positionrank": "titlewords:TitleWords"}
    install(site, "bad", "2", targets)
    install(site, "worse", "3", {"twice": "c:D"})
    done = run_cli("methods", "--format", "json")
    packages = {method["name"]: method["package"] for method in json.loads(done.stdout)}
    assert (done.returncode, packages) == (0, dict.fromkeys(METHODS) | {"titlewords": "keymill-titlewords 1.0"})
    for words in ("no licence", "no subclass", "bad 2 and worse 3 each have", '"positionrank" of bad 2 is ignored'):
        assert words in done.stderr
    done = run_cli("extract", PAPERS, "-m", "crashes")
    assert done.returncode == 1 and done.stderr.startswith('keymill: the method "crashes" of bad 2 cannot be loaded')
    assert "did you mean titlewords?" in run_cli("extract", PAPERS, "-m", "titleword").stderr


def test_a_built_in_method_looks_for_no_plugin():
    code = "import sys, keymill.cli; keymill.extract('crabs', 'positionrank'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "keymill.models.positionrank" in modules and "keymill.models.plugins" not in modules


@pytest.mark.parametrize("method", ["titlewords", "ensemble methods=positionrank,titlewords"])
def test_a_new_version_is_fitted_again_and_refuses_old_models(site, run_cli, tmp_path, monkeypatch, method):
    monkeypatch.setenv("KEYMILL_HOME", str(tmp_path / "home"))
    assert run_cli("fit", PAPERS, "-m", method, "-o", tmp_path / "model").returncode == 0
    assert run_cli("extract", PAPERS, "--model", tmp_path / "model").returncode == 0
    install_example(site, "1.1")
    assert "fitted with keymill-titlewords 1.0" in run_cli("extract", PAPERS, "--model", tmp_path / "model").stderr
    assert run_cli("extract", PAPERS, "-m", method).returncode == 0
    assert len(list(tmp_path.glob("home/cache/*.fit"))) == 2
