"""The queue from the command line, and its agreement with the commands on files. All records are invented."""

import json
import signal
import subprocess
import sys

import pytest

import keymill

BIBTEX = """\
@article{good, title = {Tidal turbines in winter}, abstract = {Storms damage tidal turbines.}}
@article{broken, title = {No comma} year = 2020}
@article{titled, title = {Seed banks}}
@article{blank, year = 2020}
"""


@pytest.fixture
def filled(client, save, invent):
    def fill(collection, numbers):
        file = save(f"{collection}.jsonl", map(invent, numbers))
        client.wait(client.ingest(file, collection), timeout=60)
        return file

    return fill


def test_unreadable_and_failed_entries_are_named(stack, run_cli, tmp_path, name):
    (file := tmp_path / "refs.bib").write_text(BIBTEX)
    ingest = run_cli("ingest", file, "--collection", name)
    assert ingest.returncode == 3 and ingest.stdout.strip().isdigit()
    assert f'{file}:2: entry "broken"' in ingest.stderr
    assert "4 entries (3 stored, 1 unreadable)" in ingest.stderr
    shown = json.loads(run_cli("jobs", ingest.stdout.strip(), "--format", "json").stdout)
    assert [problem["line"] for problem in shown["problems"]] == [2]

    submit = run_cli("submit", name, "--top", 1)
    assert submit.returncode == 3
    assert f'{file}:4: entry "blank"' in submit.stderr
    lines = map(json.loads, run_cli("results", submit.stdout.strip(), "--format", "jsonl").stdout.splitlines())
    assert [(line["id"], line["status"], len(line["keyphrases"])) for line in lines] == [
        ("good", "ok", 1),
        ("titled", "title-only", 1),
        ("blank", "failed", 0),
    ]


def test_nothing_readable_is_a_failure(stack, run_cli, name):
    ingest = run_cli("ingest", "-", "--collection", name, "--detach", input=" ")
    assert ingest.returncode == 0
    wait = run_cli("wait", ingest.stdout.strip())
    assert wait.returncode == 1 and "no entry could be read" in wait.stderr


@pytest.mark.parametrize(
    "args",
    [
        ("wait", 10**12),
        ("submit", "nowhere"),
        ("ingest", "-", "-c", "two words"),
        ("ingest", "-c", "c", "-", "--encoding", "hex"),
        ("ingest", "-c", "c", ""),
    ],
)
def test_wrong_usage(stack, run_cli, args):
    run = run_cli(*args)
    assert (run.returncode, run.stdout) == (2, "")
    assert str(args[-1]) in run.stderr


@pytest.mark.parametrize("library", ["input", "none", "other"])
def test_the_queue_agrees_with_the_work_on_files(client, filled, name, library):
    data, other = filled(name, range(20)), filled(f"{name}-other", range(17, 60))
    stored = {"input": None, "none": "none", "other": f"{name}-other"}[library]
    files = {"input": None, "none": [], "other": other}[library]

    queued = list(client.results(client.wait(client.submit(name, library=stored), timeout=60)))
    assert len(queued) == 20
    assert queued == keymill.extract(keymill.read(data), library=files)

    methods = ["bibrank", "positionrank"]
    report = client.report(client.wait(client.evaluate(name, methods, library=stored), timeout=60))
    assert report.rows == keymill.score(data, methods, library=files).rows
    assert report.rows[0].scores[0].f1 > 0
    assert (report.library, report.removed_from_library) == (stored, 3 * (library == "other"))


def test_an_empty_list_is_the_empty_library_as_on_files(client, filled, name):
    data = filled(name, range(20))
    job = client.wait(client.submit(name, library=[]), timeout=60)
    assert list(client.results(job)) == keymill.extract(keymill.read(data), library=[])
    assert client.report(client.wait(client.evaluate(name, library=[]), timeout=60)).library == "none"


def test_fits_and_extractions_are_reused_until_the_records_change(client, run_cli, filled, name):
    filled(name, range(10))
    first = client.wait(client.evaluate(name), timeout=60)
    assert client.evaluate(name).needs == first.needs
    fit = client.job(first.needs[0]).needs
    assert client.submit(name, top=3).needs == fit != ()
    printed = run_cli("evaluate", name).stdout
    assert "leave-one-out" in printed and printed == run_cli("results", first.id).stdout

    filled(name, range(11))
    assert client.submit(name).needs != fit
    assert client.report(client.wait(client.evaluate(name), timeout=60)).scored == 11
    assert client.report(first).scored == 10


def test_listing_jobs_loads_neither_celery_nor_numpy(client, filled, name):
    filled(name, [1])
    command = [sys.executable, "-X", "importtime", "-m", "keymill", "jobs"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert f"into {name}" in run.stdout
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert imported & {"sqlalchemy", "celery", "numpy"} == {"sqlalchemy"}


def test_a_wait_with_no_worker_says_so_and_ctrl_c_leaves_the_job(rig, save, invent):
    command = [sys.executable, "-m", "keymill", "ingest", save("a.jsonl", [invent(1)]), "--collection", "c"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell that runs the tests in the background makes them, and their children, ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        job_id = int(process.stdout.readline())
        warning = process.stderr.readline()
        process.send_signal(signal.SIGINT)
        farewell = process.stderr.read()
    assert "No worker serves the ingest queue" in warning
    assert f"Job {job_id} is still running" in farewell
    assert process.returncode == 130

    rig.start_worker()
    assert rig.finish(job_id).counts["stored"] == 1
