"""Adapting the built-in ranker to one library."""

import logging
from collections.abc import Sequence

import numpy as np

from keymill.models.auto import passes, trees
from keymill.models.auto.builtin import Builtin, Trees
from keymill.models.auto.context import Context
from keymill.records import Record
from keymill.text.arrays import sum_by, top

FEWEST_PAPERS = 100
_MOST_PAPERS = 8000
_FIRST = {"max_depth": 5, "eta": 0.25, "min_child_weight": 5, "nthread": 1}
_SECOND = {"max_depth": 6, "eta": 0.045, "min_child_weight": 5, "colsample_bytree": 0.4, "lambda": 30, "nthread": 1}

log = logging.getLogger(__name__)


def adapted(library: Sequence[Record], context: Context, builtin: Builtin) -> Trees | None:
    """The built-in trees with more grown on the library, or None if those do not win on a fifth that is held out."""
    usable = [record for record in library if passes.can_teach(record)]
    if len(usable) < FEWEST_PAPERS:
        log.warning(
            "the built-in ranker is kept: training needs %d papers with an abstract and keywords, not %d",
            FEWEST_PAPERS,
            len(usable),
        )
        return None
    usable = sorted(usable, key=lambda record: -(record.year or 0))[:_MOST_PAPERS]
    held_out, rest = usable[::5], [record for place, record in enumerate(usable) if place % 5]
    before, after = (_f1(held_out, context, builtin, t) for t in (builtin.trees, _grown(rest, context, builtin)))
    winner = "adapted" if after > before else "built-in"
    log.info(
        "the %s ranker is kept: on %d held-out papers, the mean of F1@5 and F1@10 is %.3f adapted and %.3f built in",
        *(winner, len(held_out), after, before),
    )
    return _grown(usable, context, builtin) if after > before else None


def _grown(records: Sequence[Record], context: Context, builtin: Builtin) -> Trees:
    first = trees.grow(passes.examples(records, context, builtin.statistics), 30, _FIRST, builtin.trees.first)
    examples = passes.examples(records, context, builtin.statistics, first)
    return Trees(first, trees.grow(examples, 400, _SECOND, builtin.trees.second))


def _f1(records: Sequence[Record], context: Context, builtin: Builtin, ranker: Trees) -> float:
    total = 0.0
    for evidence, right in passes.answers(records, context, builtin.statistics):
        score = passes.score(evidence, ranker)
        gold = np.array([len(record.keywords) for record in evidence.batch.records])
        for k in (5, 10):
            best = top(evidence.doc, score, k)
            total += np.sum(sum_by(evidence.doc[best], right[best], len(gold)) / (k + gold))
    return float(total / len(records))
