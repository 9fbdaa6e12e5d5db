"""Records in, results out: the one pipeline behind files, jobs and the Python API."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from msgspec.structs import replace

from keymill.models.method import Ranking
from keymill.models.recipe import Recipe
from keymill.models.vectors import VectorStore
from keymill.records import Keyphrase, Record, Result, Span
from keymill.text.arrays import Ints, best_first, places
from keymill.text.batch import Batch, in_batches
from keymill.text.languages import unsupported_script
from keymill.text.spacy_tags import pipeline
from keymill.text.terms import Terms

_NO_WORDS = "keymill cannot analyse Chinese and other East and South Asian scripts"


class Ranker:
    def __init__(self, recipe: Recipe, fitted: bytes | None, store: VectorStore | None = None) -> None:
        """`fitted` is what `recipe.fit` gave; None stands for an empty library. Embeddings are kept in `store`."""
        self.recipe = recipe
        self.fitted = fitted
        self.method = recipe.build()
        self._learned = self.method.load(fitted, store)
        self._terms = Terms(recipe.block, recipe.vocabulary)
        if self.method.tagger:
            pipeline(self.method.tagger)  # A missing one is no record's fault, so it is reported now.

    def rank(self, records: Iterable[Record]) -> list[Result]:
        batches = map(self.batch, in_batches(records, self.method.batch_characters))
        return [result for batch in batches for result in map(_result, batch.records, self.keyphrases(batch))]

    def batch(self, records: Sequence[Record]) -> Batch:
        return Batch(records, self.method.splits_compounds, self._terms, self.method.tagger)

    def keyphrases(self, batch: Batch) -> list[tuple[Keyphrase, ...]]:
        """Each record's answer, within the batch's own lists of terms."""
        ranking, top = self.method.rank(batch, self._learned), self.recipe.top
        score = ranking.score.astype(np.float32).astype(np.float64).round(6)
        wanted = score >= (self.recipe.min_score or -np.inf)
        if self.recipe.present_only:
            wanted &= ~ranking.unwritten
        order = best_first(ranking.doc, ranking.score)
        order = order[wanted[order]]
        doc, place = ranking.doc[order], places(ranking.doc[order])
        available = np.bincount(doc, minlength=len(batch))

        # Spelling a phrase costs more than scoring it, so more are spelled only where too few were kept.
        lists: list[tuple[Keyphrase, ...]] = [()] * len(batch)
        short, depth = available > 0, top + self.method.spare_phrases
        while short.any():
            chosen = short[doc] & (place < depth)
            keyphrases = iter(self._spelled(batch, ranking, order[chosen], score[order[chosen]].tolist()))
            for number in np.flatnonzero(short).tolist():
                ranked = list(islice(keyphrases, min(depth, available[number])))
                lists[number] = tuple(ranked[:top]) if len(batch.terms.vocabulary) else self.method.select(ranked, top)
                short[number] = len(lists[number]) < top and available[number] > depth
            depth *= 3
        return lists

    def _spelled(self, batch: Batch, ranking: Ranking, rows: Ints, scores: list[float]) -> list[Keyphrase]:
        phrases, spans = ranking.spell(batch, rows)
        if len(batch.terms.vocabulary):
            phrases = [batch.terms.term_for(phrase) or phrase for phrase in phrases]
        keyphrases = list(map(Keyphrase, phrases, scores, spans))
        if not self.recipe.explain:
            return keyphrases
        return [
            replace(keyphrase, evidence=(_where(keyphrase.spans), *reasons.evidence), papers=reasons.papers)
            for keyphrase, reasons in zip(keyphrases, ranking.explain(rows), strict=True)
        ]


def _where(spans: Sequence[Span]) -> str:
    counts = {field: sum(span[0] == field for span in spans) for field in ("title", "abstract", "text")}
    found = [
        f"{'' if field == 'title' else 'once ' if count == 1 else f'{count} times '}in the {field}"
        for field, count in counts.items()
        if count
    ]
    return " and ".join(found) or "not in the text"


def _result(record: Record, keyphrases: tuple[Keyphrase, ...]) -> Result:
    has_body = bool(record.abstract.strip() or record.text.strip())
    if not has_body and not record.title.strip():
        return Result(record.id, record.title, "failed", (), "the record has no title, abstract or text")
    message = "" if keyphrases else "no phrase of the text qualifies as a keyphrase"
    if unsupported_script(record.abstract or record.text or record.title):
        message = f"{_NO_WORDS}, so only the rest was ranked"
        if not keyphrases:
            return Result(record.id, record.title, "failed", (), _NO_WORDS)
    return Result(record.id, record.title, "ok" if has_body else "title-only", keyphrases, message)
