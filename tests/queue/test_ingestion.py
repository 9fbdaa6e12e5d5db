"""Ingestion through real workers. All records are invented."""

import time

import pytest
from sqlalchemy import text

from keymill import UsageError
from keymill.db.database import Database


@pytest.fixture
def ingest(client, name):
    def run(*paths, **options):
        job = client.wait(client.ingest(paths, name, **options), timeout=60)
        return {outcome: count for outcome, count in job.counts.items() if count}

    return run


@pytest.fixture
def held(client, name):
    return lambda: next(collection for collection in client.collections() if collection.name == name)


@pytest.fixture
def ranked(client, name):
    def run(filters=""):
        job = client.wait(client.submit(f"{name} {filters}", "positionrank"), timeout=60)
        return list(client.results(job))

    return run


def test_the_same_file_again_adds_nothing(ingest, held, save, invent):
    file = save("a.jsonl", map(invent, range(5)))
    assert ingest(file, topic="energy") == {"stored": 5}
    before = held()
    assert ingest(file) == {"unchanged": 5}
    assert held() == before
    assert before.topics == ["energy"]


def test_an_edit_is_a_new_version_and_earlier_jobs_keep_theirs(client, name, ingest, ranked, save, invent):
    ingest(save("a.jsonl", map(invent, range(3))))
    earlier = client.submit(name, "positionrank")
    edited = [invent(9), invent(2), invent(1, title="Corrected")]
    assert ingest(save("a.jsonl", edited)) == {"stored": 1, "unchanged": 1, "updated": 1}

    assert [result.id for result in ranked()] == ["p0", "p9", "p2", "p1"]
    assert ranked()[-1].title == "Corrected"
    titles = [result.title for result in client.results(client.wait(earlier, timeout=60))]
    assert titles == [invent(number)["title"] for number in range(3)]


def test_different_papers_are_never_merged(ingest, held, save, invent):
    first = [invent(1, id="same"), invent(2, id="same"), invent(3, title="Editorial", year=2020)]
    second = [invent(4, id="same"), invent(5, id="p3", title="Editorial", year=2020)]
    files = save("x/refs.jsonl", first), save("y/refs.jsonl", second)
    assert ingest(*files) == {"stored": 5}
    assert ingest(save("x/refs.jsonl", [invent(6, id="same"), *first[::-1]])) == {"stored": 1, "unchanged": 3}
    assert (held().files, held().papers) == (2, 6)


def test_a_namesake_under_the_same_key_is_no_edit(ingest, held, save, invent):
    editorial = {"id": "editorial", "title": "Editorial"}
    ingest(save("a.jsonl", [invent(1, doi="10.1234/a", **editorial)]))
    assert ingest(save("a.jsonl", [invent(2, doi="10.1234/b", **editorial)])) == {"stored": 1}
    assert ingest(save("a.jsonl", [invent(2, doi="10.1234/corrected", **editorial)])) == {"updated": 1}
    assert held().papers == 2


def test_entries_without_keys_are_recognised_when_they_move(ingest, ranked, save, invent):
    rows = [invent(number, id=None, title="Editorial") for number in range(3)]
    ingest(save("a.jsonl", rows[1:]))
    assert ingest(save("a.jsonl", rows)) == {"stored": 1, "updated": 2}
    assert [result.id for result in ranked()] == ["1", "2", "3"]


def test_an_older_copy_of_a_file_undoes_no_edit(rig, save, invent):
    older = rig.client.cancel(rig.client.ingest(save("a.jsonl", [invent(1), invent(2)]), "c"))
    rig.start_worker()
    rig.finish(rig.client.ingest(save("a.jsonl", [invent(1, title="Corrected")]), "c"))
    counts = rig.finish(rig.client.retry(older)).counts
    assert (counts["stored"], counts["unchanged"], counts["updated"]) == (1, 1, 0)
    results = rig.client.results(rig.finish(rig.client.submit("c", "positionrank")))
    assert [(result.id, result.title) for result in results] == [("p2", invent(2)["title"]), ("p1", "Corrected")]


@pytest.mark.parametrize("step", [1, -1])
def test_a_duplicate_counts_once_and_keeps_its_keywords(client, name, ingest, held, save, invent, step):
    bare = save("bare.jsonl", [invent(1, id="bare", keywords=[])])
    shouted = save("shouted.jsonl", [invent(1, id="shouted", title=invent(1)["title"].upper())])
    files = [bare, shouted][::step]
    assert [ingest(file) for file in files] == [{"stored": 1}, {"duplicate": 1}]
    assert (held().entries, held().papers, held().with_keywords) == (2, 1, 1)

    job = client.wait(client.submit(name, "positionrank"), timeout=60)
    one, other = client.results(job)
    assert job.total == 1
    assert [one.id, other.id] == [file.stem for file in files]
    assert one.keyphrases == other.keyphrases != ()


def test_edits_part_and_join_papers(ingest, held, save, invent):
    ingest(save("a.jsonl", [invent(1, keywords=[])]), save("b.jsonl", [invent(1)]))
    assert ingest(save("b.jsonl", [invent(1, abstract="Quite another study.")])) == {"updated": 1}
    assert (held().papers, held().with_keywords) == (2, 1)
    assert ingest(save("b.jsonl", [invent(1)])) == {"updated": 1}
    assert (held().papers, held().with_keywords) == (1, 1)


def test_simultaneous_ingestions_store_each_paper_once(client, name, held, save, invent):
    files = [save(f"{n}.jsonl", map(invent, range(500 * n, 500 * n + 1500))) for n in range(4)]
    jobs = [client.wait(job, timeout=60) for job in [client.ingest(file, name) for file in files]]
    assert sum(job.counts["stored"] for job in jobs) == held().papers == 3000
    assert sum(job.counts["duplicate"] for job in jobs) == 3000


def test_awkward_text_survives_the_database(ingest, ranked, save, invent):
    row = invent(1, id="a\\N\\.b", title='Größe \\ of "日本" tables', venue="a\\b", note="nul \0 tab \t")
    file = save("odd \udcff name.jsonl", [row])
    assert [ingest(file), ingest(file)] == [{"stored": 1}, {"unchanged": 1}]
    assert [(result.id, result.title) for result in ranked()] == [(row["id"], row["title"])]


def test_selections(client, name, ingest, ranked, save, invent, tmp_path):
    (tmp_path / "topics.csv").write_text("sea.jsonl,Marine Science\n")
    sea = [invent(1, venue="Proceedings of the 3rd Tide Workshop"), invent(12, venue="Yuletide")]
    files = save("sea.jsonl", sea), save("land.jsonl", [invent(15), invent(16, year=None)])
    ingest(*files, topic="geology", topics=tmp_path / "topics.csv")
    expected = {
        "year:2012..": ["p12", "p15"],
        "year:2001,2015": ["p1", "p15"],
        "venue:tide": ["p1"],
        'topic:"marine science" year:2002..': ["p12"],
        "topic:geology": ["p15", "p16"],
        "file:land.jsonl": ["p15", "p16"],
    }
    assert {filters: [result.id for result in ranked(filters)] for filters in expected} == expected
    with pytest.raises(UsageError, match="picks no record"):
        ranked("venue:nowhere")
    with pytest.raises(UsageError, match=f"did you mean {name}"):
        client.submit(f"{name}x")


@pytest.mark.parametrize(("folder", "entries"), [("acm/library", 31_754), ("tug", 12_588)])
def test_every_real_entry_is_accounted_for(ingest, held, shared_data, folder, entries):
    counts = ingest(shared_data / folder)
    assert sum(counts.values()) == entries
    assert held().papers == counts["stored"] > 0.95 * entries


def test_results_of_a_job_unknown_to_the_planner_are_read_in_linear_time(stack, client, name, ingest, ranked, save):
    ingest(save("a.jsonl", ({"id": f"p{n}", "title": f"Lake {n}"} for n in range(15_000))))
    ranked()
    with Database(stack.servers.database_url).transaction() as db:
        db.execute(text("ANALYZE results, job_entries"))
    job = client.wait(client.submit(name, "positionrank"), timeout=60)
    start = time.monotonic()
    assert sum(1 for _ in client.results(job)) == 15_000
    assert time.monotonic() - start < 5
