"""Embed jobs, with real encoders. All records are invented."""

import shutil
from pathlib import Path

import pytest
from sqlalchemy import delete, func, select

import keymill
from keymill.db import tables
from keymill.db.database import Database
from keymill.models import registry
from keymill.models.encoders import has_torch

TORCH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
OTHER_QUEUES = ["ingest", "fit", "extract", "evaluate"]
needs_torch = pytest.mark.skipif(not has_torch(), reason="the extra `torch` is not installed")


@pytest.fixture
def papers(rig, save, invent, monkeypatch):
    """Six papers in the collection c, and a worker that serves no embed queue and lacks torch."""
    monkeypatch.setenv("KEYMILL_LEASE_SECONDS", "20")  # Importing torch can starve the thread that renews a lease.
    rig.start_worker(queues=OTHER_QUEUES, WITHOUT_TORCH="1")
    file = save("c.jsonl", map(invent, range(6)))
    rig.finish(rig.client.ingest(file, "c"))
    return file


def embedding_of(rig, job):
    (embedding,) = (other for other in map(rig.client.job, job.needs) if other.kind == "embed")
    return embedding


def phrases(results):
    return [[keyphrase.phrase for keyphrase in result.keyphrases] for result in results]


def test_vectors_are_computed_once_and_give_the_phrases_of_files(rig, papers):
    client = rig.client
    first, twin = client.submit("c", "contextualrank"), client.submit("c", "contextualrank")
    assert (first.state, first.needs, client.unserved_queues(first)) == ("waiting", twin.needs, ["embed"])
    rig.start_worker(queues=["embed"])
    assert list(client.results(rig.finish(first))) == keymill.extract(papers, method="contextualrank")
    with Database(rig.servers.database_url).transaction() as db:
        stored = db.scalar(select(func.count()).select_from(tables.vectors))
    assert stored and embedding_of(rig, first).counts == {"vectors computed": stored, "vectors reused": 0}

    again = rig.finish(client.submit("c", "contextualrank", top=3))
    assert embedding_of(rig, again).counts == {"vectors computed": 0, "vectors reused": stored}

    with Database(rig.servers.database_url).transaction() as db:
        db.execute(delete(tables.vectors))
    assert rig.finish(client.evaluate("c", "htm")).exit_status == 0
    after_another_method = rig.finish(client.submit("c", "contextualrank"))
    assert embedding_of(rig, after_another_method).counts == {"vectors computed": 0, "vectors reused": stored}


def test_a_record_that_cannot_be_embedded_fails_alone_and_retry_repairs_it(rig, papers, monkeypatch):
    monkeypatch.setitem(registry.METHODS, "troubled-embedding", "troubled:TroubledEmbedding")
    client, cue = rig.client, rig.cue("p4", "raise")
    job = client.submit("c", "troubled-embedding", {"folder": str(rig.folder)})
    client.cancel(job)
    assert embedding_of(rig, job).state == "cancelled"
    rig.start_worker(queues=["embed"])
    assert rig.finish(client.retry(job)).counts == {"ok": 5, "failed": 1}
    (problem,) = client.problems(job)
    assert problem.entry == "p4"
    assert "embedding it failed every time (RuntimeError: on cue)" in problem.message

    cue.unlink()
    assert rig.finish(client.retry(job)).exit_status == 0
    assert list(client.results(job)) == keymill.extract(papers, method="contextualrank")


def test_an_encoder_that_needs_torch_says_so(rig, papers, run_cli):
    rig.start_worker(WITHOUT_TORCH="1")
    rig.finish(rig.client.submit("c", "embedrank"))
    run = run_cli("submit", "c", "--method", "embedrank", "--set", f"encoder={TORCH_MODEL}", "--detach")
    assert "No worker serves the torch queue" in run.stderr and '".[torch]"' in run.stderr
    assert rig.start_worker(queues=["torch"], WITHOUT_TORCH="1").wait(60) != 0
    with pytest.raises(keymill.UsageError, match="no folder with a model"):
        rig.client.submit("c", "embedrank", encoder="./mistyped")


def test_a_model_that_cannot_be_downloaded_fails_the_job_at_once(rig, papers, tmp_path):
    empty = str(tmp_path / "empty")
    rig.start_worker(queues=["embed"], HF_HUB_OFFLINE="1", HF_HUB_CACHE=empty, KEYMILL_HOME=empty)
    job = rig.finish(rig.client.submit("c", "embedrank"))
    assert job.state == "failed" and "all-MiniLM-L6-v2" in job.message and "network" in job.message
    with Database(rig.servers.database_url).transaction() as db:
        attempts = select(tables.batches.c.attempts).where(tables.batches.c.job_id.in_(job.needs))
        assert db.scalars(attempts).all() == [1]


@needs_torch
def test_a_sentence_transformers_worker_serves_models_and_folders(rig, papers, tmp_path, monkeypatch):
    client = rig.client
    worker = rig.start_worker(queues=["torch"])

    def run(encoder):
        job = client.wait(client.submit("c", "embedrank", encoder=encoder), timeout=280)
        assert job.state == "done", job.message
        return embedding_of(rig, job).counts["vectors computed"], phrases(client.results(job))

    computed, by_name = run(TORCH_MODEL)
    assert computed and all(by_name)

    from huggingface_hub import hf_hub_download

    downloaded = Path(hf_hub_download(TORCH_MODEL, "modules.json", local_files_only=True)).parent
    folder = shutil.copytree(downloaded, tmp_path / "mine")
    monkeypatch.chdir(tmp_path)
    assert run("mine") == (computed, by_name)
    assert run("./mine") == (0, by_name)

    pooling = folder / "1_Pooling" / "config.json"
    pooling.write_text('{"word_embedding_dimension": 384, "pooling_mode": "max"}')
    anew, retrained = run("mine")
    assert anew == computed and retrained != by_name

    rig.kill(worker)
    overtaken = client.submit("c", "keybert", encoder="mine")
    pooling.write_text(pooling.read_text().replace("max", "mean"))
    rig.start_worker(queues=["torch"])
    assert "submit a new job" in rig.finish(overtaken).message
