"""docker-compose.yml: its promises, and its commands run outside containers."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import yaml

from keymill.workers import QUEUES

TEXT = (Path(__file__).parents[2] / "docker-compose.yml").read_text()
DOCKERFILE = (Path(__file__).parents[2] / "Dockerfile").read_text()
SERVICES = yaml.safe_load(TEXT)["services"]


def as_run(words, port):
    """A command as Compose hands it over with an empty .env, but on a free port of the loopback address."""
    words = [re.sub(r"\$\{\w+:-([^}]*)\}", r"\1", word).replace("$$", "$") for word in words]
    return [re.sub("5555|8642", str(port), word.replace("0.0.0.0", "127.0.0.1")) for word in words]


def is_healthy(service, port=None):
    kind, *words = as_run(SERVICES[service]["healthcheck"]["test"], port)
    command = ["sh", "-c", *words] if kind == "CMD-SHELL" else words
    return subprocess.run(command, capture_output=True).returncode == 0


@contextmanager
def running(command):
    process = subprocess.Popen(command)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(30)


def wait_for(condition, process):
    deadline = time.monotonic() + 60
    while not condition():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_no_password_has_a_default():
    uses = re.findall(r"\$\{\w*(?:PASSWORD|TOKEN)([^}]*)\}", TEXT)
    assert uses
    assert all(use.startswith(":?") for use in uses)


def test_ports_are_published_on_loopback_only():
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert ports
    assert all(port.startswith("127.0.0.1:") for port in ports)


def test_each_queue_has_one_service_and_only_torch_needs_a_profile():
    served = [
        (queue, name)
        for name, service in SERVICES.items()
        for option, queue in pairwise(service.get("command", []))
        if option == "--queue"
    ]
    assert sorted(queue for queue, _ in served) == sorted(QUEUES)
    assert [queue for queue, name in served if "profiles" in SERVICES[name]] == ["torch"]
    assert [queue for queue, name in served if name == "embedder"] == ["embed"]


def test_embedders_share_their_models_and_see_the_folders_of_the_command_line():
    cache = re.search(r"HF_HOME=(\S+)", DOCKERFILE)[1]
    assert all(f"models:{cache}" in SERVICES[name]["volumes"] for name in ("embedder", "torch-embedder"))
    assert SERVICES["torch-embedder"]["volumes"] == SERVICES["cli"]["volumes"]
    build = SERVICES["torch-embedder"]["build"]
    assert f" AS {build['target']}\n" in DOCKERFILE
    assert all(f"ARG {name}=" in DOCKERFILE for name in build["args"])


def test_flower_refuses_to_run_without_a_password(run_cli):
    refused = run_cli("flower")
    assert refused.returncode == 2
    assert "KEYMILL_FLOWER_PASSWORD" in refused.stderr


def test_the_server_refuses_to_run_without_a_good_token(run_cli, monkeypatch):
    for token in ("", "short"):
        monkeypatch.setenv("KEYMILL_TOKEN", token)
        refused = run_cli("serve")
        assert refused.returncode == 2
        assert "KEYMILL_TOKEN" in refused.stderr


def test_the_commands_of_keymills_containers_pass_their_health_checks(stack, tmp_path, monkeypatch):
    monkeypatch.setenv("KEYMILL_HOME", str(tmp_path))
    monkeypatch.setenv("KEYMILL_DATABASE_URL", stack.servers.database_url)
    monkeypatch.setenv("KEYMILL_BROKER_URL", stack.servers.broker_url)
    monkeypatch.setenv("KEYMILL_FLOWER_PASSWORD", "for-this-test")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    with socket.create_server(("127.0.0.1", 0)) as finder:
        port = finder.getsockname()[1]
    migrate, worker, flower = (
        ["keymill", *as_run(SERVICES[name]["command"], port)] for name in ("migrate", "worker", "flower")
    )

    subprocess.run(migrate, check=True)
    assert not is_healthy("flower", port)
    with running(worker) as worker_process, running(flower) as flower_process:
        wait_for(lambda: is_healthy("flower", port), flower_process)
        wait_for(lambda: is_healthy("worker"), worker_process)
    assert worker_process.returncode == 0
    with running(["keymill", *SERVICES["embedder"]["command"]]) as embedder:
        wait_for(lambda: is_healthy("embedder"), embedder)
    monkeypatch.setenv("KEYMILL_TOKEN", "only-for-this-test")
    with running(["keymill", *as_run(SERVICES["web"]["command"], port)]) as web:
        wait_for(lambda: is_healthy("web", port), web)
