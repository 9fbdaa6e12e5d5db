"""Records in, results out: the one pipeline behind files, jobs and the Python API."""

from collections.abc import Iterable, Iterator

import numpy as np

from keymill.models.packing import unpack
from keymill.models.recipe import Recipe
from keymill.records import Keyphrase, Record, Result
from keymill.text.arrays import top
from keymill.text.batch import Batch, in_batches
from keymill.text.spelling import describe


class Ranker:
    def __init__(self, recipe: Recipe, fitted: bytes | None) -> None:
        """`fitted` is what `recipe.fit` gave; None stands for an empty library."""
        self.recipe = recipe
        self.fitted = fitted
        self._method = recipe.build()
        kind = self._method.learned
        self._learned = kind and unpack(fitted or recipe.fit([]), kind)

    def rank(self, records: Iterable[Record]) -> list[Result]:
        return [result for batch in in_batches(records) for result in self._rank_batch(Batch(batch))]

    def _rank_batch(self, batch: Batch) -> Iterator[Result]:
        ranking = self._method.rank(batch, self._learned)
        chosen = top(ranking.candidates.doc, ranking.score, self.recipe.top)
        phrases, spans = describe(batch, ranking.candidates, chosen)
        scores = ranking.score[chosen].astype(np.float32).astype(np.float64).round(6).tolist()
        keyphrases = tuple(map(Keyphrase, phrases, scores, spans))
        bounds = np.searchsorted(ranking.candidates.doc[chosen], np.arange(len(batch) + 1)).tolist()
        for record, start, end in zip(batch.records, bounds, bounds[1:], strict=False):
            yield _result(record, keyphrases[start:end])


def _result(record: Record, keyphrases: tuple[Keyphrase, ...]) -> Result:
    has_body = bool(record.abstract.strip() or record.text.strip())
    if not has_body and not record.title.strip():
        return Result(record.id, record.title, "failed", (), "the record has no title, abstract or text")
    message = "" if keyphrases else "the text has no phrase that could be a keyphrase"
    return Result(record.id, record.title, "ok" if has_body else "title-only", keyphrases, message)
