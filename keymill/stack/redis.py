"""The private Redis server. It keeps nothing on disk, because the database knows what is left to do."""

from pathlib import Path

from keymill.stack import probes, processes
from keymill.stack.account import Account
from keymill.stack.programs import Program

PROGRAM = Program("Redis", ("redis-server", "valkey-server"), "redis-server", range(6, 100), "KEYMILL_BROKER_URL")


def url(sockets: str) -> str:
    return f"redis+socket://{sockets}/redis.sock"


def service(redis: Path, account: Account, sockets: str) -> processes.Service:
    options = {"port": "0", "unixsocket": f"{sockets}/redis.sock", "unixsocketperm": "700", "save": "", "dir": sockets}
    return processes.Service(
        "redis",
        [str(redis), *(word for name, value in options.items() for word in (f"--{name}", value))],
        is_ready=lambda: probes.passes(probes.check_broker, url(sockets)),
        account=account,
    )
