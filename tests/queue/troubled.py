"""Methods that misbehave on cue and, as a script, a worker that has them."""

import os
import signal
import sys
import time
from pathlib import Path

from keymill.models import registry
from keymill.models.contextualrank import ContextualRank
from keymill.models.positionrank import PositionRank
from keymill.models.tfidf import TfIdf
from keymill.workers.run import run_worker


class Troubled(PositionRank, frozen=True):
    """PositionRank, except on a record whose id names a file in `folder`. That file says what happens."""

    folder: str = ""
    pause: float = 0.0

    def rank(self, batch, learned):
        time.sleep(self.pause)
        obey_cues(self.folder, batch)
        return super().rank(batch, learned)


class TroubledEmbedding(ContextualRank, frozen=True):
    folder: str = ""

    def rank(self, batch, learned):
        obey_cues(self.folder, batch)
        return super().rank(batch, learned)


class TroubledCounting(TfIdf, frozen=True):
    folder: str = ""

    def count(self, papers):
        obey_cues(self.folder, papers)
        return super().count(papers)


def obey_cues(folder, batch):
    cues = {cue.name: cue for cue in Path(folder).iterdir()}
    for cue in (cues[record.id] for record in batch.records if record.id in cues):
        action = cue.read_text()
        with cue.with_suffix(".log").open("a") as log:
            print(os.getpid(), file=log)
        if action == "raise":
            raise RuntimeError("on cue")
        if action == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        while action == "wait" and cue.exists():
            time.sleep(0.02)


if __name__ == "__main__":
    registry.METHODS["troubled"] = "troubled:Troubled"
    registry.METHODS["troubled-embedding"] = "troubled:TroubledEmbedding"
    registry.METHODS["troubled-counting"] = "troubled:TroubledCounting"
    if os.environ.get("WITHOUT_TORCH"):
        sys.modules["sentence_transformers"] = None  # Python now finds no such package.
    run_worker(name=None, processes=int(sys.argv[1]), queues=sys.argv[2:] or None)
