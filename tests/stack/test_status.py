"""`status` with servers of one's own whose addresses are odd or wrong."""

import pytest

from keymill.stack import control


@pytest.mark.parametrize(
    ("database", "broker"),
    [
        ("postgresql://me:SECRET@/db?host={}", "redis+socket://:SECRET@{}/redis.sock"),
        ("postgresql://me@/db?host={}&password=x@SECRET", "redis+socket://{}/redis.sock?password=SECRET"),
        ("postgresql:///db?host={}&sslpassword=SECRET", "redis+socket://{}/redis.sock?pasword=1"),
        ("postgresql:///db?host={}&misspelt=1", "SECRET"),
        ("host={} password=SECRET", ":SECRET@localhost"),
    ],
)
def test_a_wrong_address_is_unreachable_and_shows_no_password(monkeypatch, tmp_path, database, broker):
    monkeypatch.setenv("KEYMILL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KEYMILL_DATABASE_URL", database.format(tmp_path))
    monkeypatch.setenv("KEYMILL_BROKER_URL", broker.format(tmp_path))
    services = control.status()
    assert [service.state for service in services] == ["unreachable", "unreachable"]
    assert "SECRET" not in repr(services)
