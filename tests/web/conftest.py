"""The server of the shared stack, and a client that has its token."""

from collections.abc import Iterator
from typing import NamedTuple

import httpx
import pytest


class Server(NamedTuple):
    url: str
    token: str

    @property
    def link(self) -> str:
        """Logs a browser in."""
        return f"{self.url}/login?token={self.token}"


@pytest.fixture(scope="session")
def server(stack) -> Server:
    return Server(stack.web_address, stack.token)


@pytest.fixture(scope="session")
def http(server) -> Iterator[httpx.Client]:
    headers = {"Authorization": f"Bearer {server.token}"}
    with httpx.Client(base_url=server.url, headers=headers, timeout=120, trust_env=False) as client:
        yield client
