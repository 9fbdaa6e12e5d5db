"""The baseline of F. Boudin, "pke: an open source python-based keyphrase extraction toolkit", COLING 2016."""

from typing import Any

from keymill.models.method import MaxWords, Method, Ranking
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, noun_phrases


class FirstPhrases(Method, frozen=True):
    """Noun phrases in the order of the text."""

    paper = "Boudin, pke, COLING 2016"

    max_words: MaxWords = 10

    def rank(self, batch: Batch, learned: Any) -> Ranking:
        candidates = Candidates.of(batch, noun_phrases(batch, self.max_words))
        return Ranking(candidates, 1 / (1 + batch.position[candidates.first.start]))
