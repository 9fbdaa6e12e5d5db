"""Strike jobs with faults at random, and compare all that they give with an undisturbed run.

    python benchmarks/soak.py [--faults 100] [--seed 1]    # with leases of 2 seconds
    python benchmarks/soak.py --resume                     # each fault once, timed, on default settings

It starts a stack of its own under /tmp, and works on a few invented papers.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "queue"))

from drill import FAULTS, Drill

from keymill.workers import KINDS


def soak(drill, expected, count, chance):
    """Half of the faults strike at the gates. The others follow their opening, to meet commits and messages."""
    struck, wrong = Counter(), 0
    for number in range(1, count + 1):
        fault, kinds = chance.choice(FAULTS), chance.sample(KINDS, chance.randint(1, 3))
        delay = chance.choice([None, chance.uniform(0, 0.05)])
        drill.begin(kinds)
        if delay is not None:
            drill.open_gates()
            time.sleep(delay)
        getattr(drill, fault)()
        same = drill.finish() == {kind: expected[kind] for kind in kinds}
        struck[fault] += 1
        wrong += not same
        print(f"{number:3} {fault:17} {' '.join(kinds):24} {'same' if same else 'DIFFERENT'}", flush=True)
    print(f"{count} faults, {wrong} with other results: {dict(struck)}")
    return wrong


def resume(drill, expected):
    wrong = 0
    for fault in FAULTS:
        drill.begin()
        start = time.monotonic()
        getattr(drill, fault)()
        same = drill.finish() == expected
        seconds = time.monotonic() - start
        wrong += not same or seconds > 60
        print(f"{fault:17} all jobs done after {seconds:4.1f} s, {'same' if same else 'DIFFERENT'}", flush=True)
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--resume", action="store_true")
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("KEYMILL_") and name != "KEYMILL_SERVER_PATH"]:
        del os.environ[name]  # The drill empties its database, so it must never find yours.
    with tempfile.TemporaryDirectory(prefix="keymill-soak-", dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o711)
        os.environ["KEYMILL_HOME"] = str(folder / "home")
        with closing(Drill(folder, **({} if options.resume else {"KEYMILL_LEASE_SECONDS": "2"}))) as drill:
            try:
                drill.begin()
                expected = drill.finish()
                if options.resume:
                    return resume(drill, expected)
                return soak(drill, expected, options.faults, random.Random(options.seed))
            except Exception:
                print(*(folder / "workers.log").read_text().splitlines()[-150:], sep="\n", file=sys.stderr)
                raise


if __name__ == "__main__":
    sys.exit(1 if main() else 0)
