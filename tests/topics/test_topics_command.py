"""`keymill topics` on the invented papers of examples/."""

import json
from pathlib import Path

import msgspec
import pytest

import keymill

PAPERS = Path(__file__).resolve().parents[2] / "examples" / "papers.bib"


def test_a_file_a_job_and_python_give_one_tree(run_cli, stack):
    tree = keymill.topics(PAPERS, "bibrank")
    assert tree.papers == 30 and tree.topics
    assert run_cli("topics", PAPERS, PAPERS, "-m", "bibrank").stdout == f"{tree}\n"
    with keymill.Client() as client:
        client.wait(client.ingest(PAPERS, "topic-trees"))
        job = client.wait(client.submit("topic-trees", "bibrank"))
        assert keymill.topics(client.entries(job)) == tree
    assert msgspec.json.decode(run_cli("topics", "--job", job.id, "-f", "json").stdout, type=keymill.TopicTree) == tree
    one = keymill.topics(PAPERS, record="index2018")
    assert run_cli("topics", "--job", job.id, "--record", "index2018").stdout == f"{one}\n"
    with keymill.Client() as client:
        job = client.wait(client.submit("topic-trees", "htm", each=3, block=["search engine"]))
    one = keymill.topics(PAPERS, record="index2018", each=3, block=["search engine"])
    assert run_cli("topics", "--job", job.id, "--record", "index2018").stdout == f"{one}\n"


def test_a_text_on_standard_input(run_cli):
    done = run_cli("topics", "-", "-f", "json", input=keymill.read(PAPERS)[1].abstract)
    tree = json.loads(done.stdout)
    assert tree["papers"] == 1 and any(topic["children"] for topic in tree["topics"])


@pytest.mark.parametrize("name", ["tree.json", "tree.pdf"])
def test_an_earlier_tree_is_replaced(run_cli, tmp_path, name):
    for record in ("index2018", "clicks2019"):
        assert run_cli("topics", PAPERS, "--record", record, "-o", tmp_path / name).returncode == 0


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((), "name either files"),
        ((PAPERS, "--job", 1), "name either files"),
        (("--job", 1, "-m", "bibrank"), "a job has its records and phrases already"),
        ((PAPERS, "--record", "nobody"), 'no record has the id "nobody"'),
        ((PAPERS, "--record", "index2018", "-m", "bibrank"), "made by htm"),
        ((PAPERS, "--record", "index2018", "--size", 3), "shown whole"),
        ((PAPERS, "--record", "index2018", "--set", "encoder=~/absent"), "no folder with a model"),
        ((PAPERS, "-o", "tree.gif"), "say what to write there"),
    ],
)
def test_refusals(run_cli, args, message):
    done = run_cli("topics", *args)
    assert done.returncode == 2 and message in done.stderr
