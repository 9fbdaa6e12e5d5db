"""S. El-Beltagy and A. Rafea, "KP-Miner: Participation in SemEval-2", SemEval 2010."""

from collections.abc import Iterable
from typing import Annotated

import numpy as np
from msgspec import Meta

from keymill.models.counting import CountingMethod
from keymill.models.frequencies import Frequencies, PhraseShard
from keymill.models.library import Papers
from keymill.models.method import MaxWords, Ranking
from keymill.text.arrays import Floats, max_by, sum_by, top
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, content_phrases

_ANSWER = 20
"""The size of the answer for which the threshold is lowered and the weights are refined."""


class KPMiner(CountingMethod, frozen=True):
    """TF-IDF of early and repeated phrases, with a boost for those of several words."""

    paper = "El-Beltagy and Rafea, KP-Miner, SemEval 2010"
    learned = Frequencies
    counted = PhraseShard

    least_count: Annotated[int, Meta(ge=1, le=100, description="Mentions needed; fewer in a short text.")] = 3
    cutoff: Annotated[int, Meta(ge=1, le=10**7, description="A phrase must first stand among so many words.")] = 400
    alpha: Annotated[float, Meta(ge=0.01, le=100, description="The larger, the smaller the boost.")] = 2.3
    sigma: Annotated[float, Meta(ge=0.01, le=100, description="The largest boost.")] = 3.0
    max_words: MaxWords = 5

    def count(self, papers: Papers) -> PhraseShard:
        return PhraseShard.of(papers, 1, self.tagger)

    def merge(self, shards: Iterable[PhraseShard]) -> Frequencies:
        return Frequencies.merged(shards)

    def rank(self, batch: Batch, learned: Frequencies) -> Ranking:
        candidates = Candidates.of(batch, content_phrases(batch, self.max_words))
        candidates = candidates.only(batch.word_position[candidates.first.start] < self.cutoff)
        candidates = self._repeated(candidates, len(batch))
        weight = learned.idf(batch, candidates) * self._boost(candidates, len(batch))

        # The refinement: a mention inside one of the best phrases does not count on its own.
        best = candidates.best(candidates.count * weight, _ANSWER)
        alone = candidates.mentions.inside(best.mentions) == 0
        return Ranking(candidates, sum_by(candidates.of_mention, alone, len(candidates)) * weight)

    def _repeated(self, candidates: Candidates, docs: int) -> Candidates:
        """The least allowable seen frequency, lowered until there are enough phrases for an answer."""
        count = candidates.count
        commonest = top(candidates.doc, count.astype(np.float32), _ANSWER)
        reached = -max_by(candidates.doc[commonest], -count[commonest], docs, -self.least_count)
        return candidates.only(count >= reached[candidates.doc])

    def _boost(self, candidates: Candidates, docs: int) -> Floats:
        """For phrases of several words, B = N / (P · α), where P of all N mentions have several words."""
        compound = candidates.first.length > 1
        mentions, compounds = (sum_by(candidates.doc, candidates.count * kept, docs) for kept in (1, compound))
        boost = np.minimum(mentions / (np.maximum(compounds, 1) * self.alpha), self.sigma)
        return np.where(compound, boost[candidates.doc], 1)
