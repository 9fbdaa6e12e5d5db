"""K. Spärck Jones, "A statistical interpretation of term specificity and its application in retrieval", 1972."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta

from keymill.models.counting import CountingMethod
from keymill.models.frequencies import Frequencies, PhraseShard
from keymill.models.library import Papers
from keymill.models.method import MaxWords, Ranking
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, content_phrases, noun_phrases


class TfIdf(CountingMethod, frozen=True):
    """Phrases that are frequent in the text and rare in the library."""

    paper = "Spärck Jones, Journal of Documentation 1972"
    learned = Frequencies
    counted = PhraseShard

    candidates: Annotated[Literal["ngrams", "noun-phrases"], Meta(description="What may be a phrase.")] = "ngrams"
    max_words: MaxWords = 3

    def count(self, papers: Papers) -> PhraseShard:
        return PhraseShard.of(papers, self.max_words, self.tagger)

    def merge(self, shards: Iterable[PhraseShard]) -> Frequencies:
        return Frequencies.merged(shards)

    def rank(self, batch: Batch, learned: Frequencies) -> Ranking:
        if self.candidates == "ngrams":
            candidates = Candidates.of(batch, content_phrases(batch, self.max_words))
        else:
            candidates = Candidates.of(batch, noun_phrases(batch, self.max_words, mixed=True))
        return Ranking(candidates, candidates.count * learned.idf(batch, candidates, self.max_words))
