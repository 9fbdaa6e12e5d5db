"""M. Grootendorst, "KeyBERT: Minimal keyword extraction with BERT", 2020."""

from typing import Annotated, Literal

from msgspec import Meta

from keymill.models.embedding import Diversity, EmbeddingMethod, marginal_relevance
from keymill.models.method import MaxCandidates, Ranking
from keymill.models.vectors import Vectors
from keymill.text.arrays import Floats
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, Mentions, ngrams, noun_phrases
from keymill.text.tags import is_content


class KeyBERT(EmbeddingMethod, frozen=True):
    """The phrases whose embeddings are nearest to that of the whole text."""

    paper = "Grootendorst, KeyBERT, 2020"

    candidates: Annotated[Literal["noun-phrases", "ngrams"], Meta(description="What may be a phrase.")] = "noun-phrases"
    max_words: Annotated[
        Annotated[int, Meta(ge=1, le=20)] | None,
        Meta(description="Words in the longest phrase; by default 6 in a noun phrase and 3 in an n-gram."),
    ] = None
    stop_words: Annotated[bool, Meta(description="Embed the text with its stop words, as KeyBERT does.")] = False
    diversity: Diversity = 0.0
    max_candidates: MaxCandidates = 1000

    def rank(self, batch: Batch, learned: Vectors) -> Ranking:
        candidates = Candidates.of(batch, self.mentions(batch)).commonest(self.max_candidates)
        phrases = learned.of_phrases(candidates.first.texts(batch))
        documents = learned.of(
            batch.documents() if self.stop_words else batch.words_of_documents(is_content(batch.tag))
        )

        def score(doc: int, rows: slice) -> Floats:
            relevance: Floats = phrases[rows] @ documents[doc]
            if not self.diversity:
                return relevance
            return marginal_relevance(relevance, phrases[rows] @ phrases[rows].T, self.diversity)

        return Ranking(candidates, candidates.for_each_document(score))

    def mentions(self, batch: Batch) -> Mentions:
        if self.candidates == "ngrams":
            return Mentions.union(*ngrams(batch, self.max_words or 3))
        return noun_phrases(batch, self.max_words or 6, mixed=True)
