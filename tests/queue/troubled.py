"""A method that misbehaves on cue and, as a script, a worker that has it."""

import os
import signal
import sys
import time
from pathlib import Path

from keymill.models import registry
from keymill.models.positionrank import PositionRank
from keymill.workers.run import run_worker


class Troubled(PositionRank, frozen=True):
    """PositionRank, except on a record whose id names a file in `folder`. That file says what happens."""

    folder: str = ""
    pause: float = 0.0

    def rank(self, batch, learned):
        time.sleep(self.pause)
        cues = {cue.name: cue for cue in Path(self.folder).iterdir()}
        for cue in (cues[record.id] for record in batch.records if record.id in cues):
            action = cue.read_text()
            with cue.with_suffix(".log").open("a") as log:
                print(os.getpid(), file=log)
            if action == "raise":
                raise RuntimeError("on cue")
            if action == "die":
                os.kill(os.getpid(), signal.SIGKILL)
            while cue.exists():
                time.sleep(0.02)
        return super().rank(batch, learned)


if __name__ == "__main__":
    registry.METHODS["troubled"] = "troubled:Troubled"
    run_worker(name=None, processes=int(sys.argv[1]), queues=sys.argv[2:] or None)
