"""Ranking a stream of records in several processes."""

import signal
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from itertools import chain, islice
from multiprocessing import get_context

from keymill.api.vectorcache import VectorCache
from keymill.errors import KeymillError
from keymill.models.encoders import on_gpu
from keymill.models.ranker import Ranker
from keymill.models.recipe import Recipe
from keymill.records import Record, Result
from keymill.text.batch import in_batches

_FEW_BATCHES = 12
"""Up to this many, starting processes costs more than they save."""
_FEW_EMBEDDED_BATCHES = 3
_ranker: Ranker


def rank(ranker: Ranker, records: Iterable[Record], processes: int) -> Iterator[Result]:
    """Results in input order. Only a few batches are held at a time."""
    batches = in_batches(records, ranker.method.batch_characters)
    few = _FEW_EMBEDDED_BATCHES if ranker.method.encoders else _FEW_BATCHES
    first = list(islice(batches, few + 1)) if processes > 1 else []
    if len(first) <= few or any(map(on_gpu, ranker.method.encoders)):
        for batch in chain(first, batches):
            yield from ranker.rank(batch)
        return

    pool = ProcessPoolExecutor(processes, get_context("spawn"), _start, (ranker.recipe, ranker.fitted))
    waiting: deque[Future[list[Result]]] = deque()
    try:
        for batch in chain(first, batches):
            waiting.append(pool.submit(_rank, batch))
            if len(waiting) > 2 * processes:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    except BrokenExecutor:
        raise KeymillError("a ranking process died, perhaps for lack of memory; try fewer processes") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(recipe: Recipe, fitted: bytes | None) -> None:
    global _ranker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    _ranker = Ranker(recipe, fitted, VectorCache())


def _rank(batch: list[Record]) -> list[Result]:
    return _ranker.rank(batch)
