"""All records here are invented."""

import pytest

import keymill
from keymill.models.recipe import Recipe


def test_a_queued_fit_is_saved_and_used_on_files_and_in_the_queue(client, run_cli, invent, save, name, tmp_path):
    library, data = save("library.jsonl", map(invent, range(30))), save("data.jsonl", map(invent, range(40, 45)))
    client.wait(client.ingest([library, data], name), timeout=60)
    model = tmp_path / "sites.keymill"
    fitted = run_cli("fit", "--collection", f"{name} file:library.jsonl", "--output", str(model))
    assert fitted.returncode == 0 and client.job(int(fitted.stdout)).kind == "fit"

    options = {"explain": True, "block": ["seed banks"], "min_score": 0.05}
    expected = keymill.extract(data, library=library, **options)
    assert keymill.Extractor.load(model, **options).extract(data) == expected
    job = client.wait(client.submit(f"{name} file:data.jsonl", model=model, **options), timeout=60)
    assert list(client.results(job)) == expected and job.needs == ()


@pytest.mark.parametrize("method", ["auto", "bibrank", "tfidf", "collabrank"])
def test_a_library_counted_in_shards_gives_the_fit_of_the_whole(client, invent, save, name, monkeypatch, method):
    records = list(map(invent, range(60)))
    for collection, some in ((name, records[:45]), (f"{name}-b", records[30:])):
        client.wait(client.ingest(save(f"{collection}.jsonl", some), collection))
    whole = Recipe.make(method).fit(keymill.read(save("all.jsonl", records)))
    monkeypatch.setattr("keymill.models.library._SHARD_CHARACTERS", 2000)
    job = client.wait(client.fit(f"{name} {name}-b", method))
    (counting,) = map(client.job, job.needs)
    assert (counting.kind, counting.done) == ("count", 75)
    assert client.model(job).fitted == whole
