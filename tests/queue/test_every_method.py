"""Every method, built in or not, gives the same phrases on files and through the queue. Records are invented."""

import os
import re
from pathlib import Path

import pytest

import keymill
from keymill.models import plugins
from keymill.models.recipe import Recipe
from keymill.models.registry import METHODS

MIXED = "ensemble methods='auto,keybert,positionrank window=5'"


def test_every_method_gives_the_results_of_files(client, name, save, invent):
    file = save("c.jsonl", map(invent, range(12)))
    client.wait(client.ingest(file, name), timeout=90)
    untrained = [method for method in METHODS if not Recipe.make(method).trained]
    jobs = {method: client.submit(name, method, explain=True) for method in [MIXED, *untrained]}
    on_files = {method: keymill.extract(file, method, explain=True) for method in jobs}
    for method, job in jobs.items():
        assert client.wait(job, timeout=180).exit_status == 0, method
        assert list(client.results(job)) == on_files[method], method
        assert all(result.keyphrases for result in on_files[method]), method
    needed = {job.kind: job for job in map(client.job, jobs[MIXED].needs)}
    assert list(needed["embed"].needs) == [needed["fit"].id]


@pytest.mark.parametrize(
    "method", ["kea", "wingnus", "ceke", "bilstm-crf size=16 epochs=3", "copyrnn size=16 epochs=3"]
)
def test_a_method_that_is_trained_in_a_job_gives_the_results_of_files(client, name, save, invent, method):
    if uses_torch := Recipe.make(method).build().uses_torch:
        pytest.importorskip("sentence_transformers", reason="the extra torch is not installed")
    data, library = save("data.jsonl", map(invent, range(5))), save("library.jsonl", map(invent, range(10, 50)))
    client.wait(client.ingest([data, library], name), timeout=90)
    job = client.wait(
        client.submit(f"{name} file:data.jsonl", method, library=f"{name} file:library.jsonl"), timeout=120
    )
    assert (job.queue == "torch") == uses_torch
    assert list(client.results(job)) == keymill.extract(data, method, library=library)


def test_a_killed_training_resumes_on_another_worker(rig, save, invent, capfd):
    pytest.importorskip("sentence_transformers", reason="the extra torch is not installed")
    method, file = "bilstm-crf size=8 epochs=100", save("c.jsonl", map(invent, range(60)))
    lease = {"KEYMILL_LEASE_SECONDS": "6"}
    first = rig.start_worker(**lease)
    rig.finish(rig.client.ingest(file, "c"))
    job = rig.client.fit("c", method)
    rig.until(lambda: "held-out loss" in capfd.readouterr().err)
    rig.kill(first)
    rig.start_worker(**lease)
    fitted = rig.client.model(rig.finish(job)).fitted
    assert "resuming after step" in capfd.readouterr().err
    assert fitted == Recipe.make(method).fit(keymill.read(file))


def test_a_job_has_one_encoder(client, name, save, invent):
    client.wait(client.ingest(save("c.jsonl", [invent(0)]), name), timeout=90)
    with pytest.raises(keymill.UsageError, match="a job has one encoder"):
        client.submit(name, "ensemble", {"methods": "keybert,keybert encoder=another/model"})


def test_a_plugin_runs_on_workers_that_have_its_version(rig, save, invent, tmp_path, monkeypatch, request):
    (info := tmp_path / "site" / "example.dist-info").mkdir(parents=True)
    manual = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()
    (info.parent / "titlewords.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    (info / "entry_points.txt").write_text("[keymill.methods]\ntitlewords = titlewords:TitleWords\n")
    (info / "METADATA").write_text("Name: example\nVersion: 1.0\n")
    monkeypatch.syspath_prepend(info.parent)
    monkeypatch.setenv("KEYMILL_LEASE_SECONDS", "20")
    request.addfinalizer(plugins.load.cache_clear)
    client, file = rig.client, save("c.jsonl", map(invent, range(6)))

    lacking = rig.start_worker()
    rig.finish(client.ingest(file, "c"))
    job = rig.finish(client.submit("c", "titlewords"))
    assert job.state == "failed"
    assert "needs example 1.0, which a worker lacks" in client.job(job.needs[0]).message
    rig.kill(lacking)
    rig.start_worker(PYTHONPATH=os.pathsep.join(filter(None, [str(info.parent), os.environ.get("PYTHONPATH")])))
    assert list(client.results(rig.finish(client.retry(job)))) == keymill.extract(file, "titlewords")

    (info / "METADATA").write_text("Name: example\nVersion: 1.1\n")
    plugins.load.cache_clear()
    newer = rig.finish(client.submit("c", "titlewords"))
    assert newer.needs != job.needs
    assert "needs example 1.1, which a worker lacks (it has example 1.0)" in client.job(newer.needs[0]).message
