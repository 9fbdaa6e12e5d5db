"""What the methods that embed texts share."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from keymill.models.encoders import DEFAULT_ENCODER
from keymill.models.method import Method
from keymill.models.vectors import Vectors, VectorStore
from keymill.text.arrays import Floats

Diversity = Annotated[float, Meta(ge=0, le=1, description="MMR's 1 − λ: how much likeness to a better phrase counts.")]


class EmbeddingMethod(Method, frozen=True):
    """Its `rank` gets `Vectors` in place of something learned."""

    batch_characters = 40_000

    encoder: Annotated[
        str, Meta(min_length=1, description="With the extra `torch`, any sentence-transformers model or folder.")
    ] = DEFAULT_ENCODER

    @property
    def encoders(self) -> tuple[str, ...]:
        return (self.encoder,)

    def load(self, fitted: bytes | None, store: VectorStore | None) -> Vectors:
        return Vectors(self.encoder, store)


def marginal_relevance(relevance: Floats, likeness: Floats, diversity: float) -> Floats:
    """Each phrase's MMR at the time that it is chosen (the thesis's eq. 13), which falls from choice to choice."""
    gain, penalty = (1 - diversity) * relevance, diversity * likeness
    margin = gain - penalty.min()
    score = np.empty(len(gain))
    for step in range(len(gain)):
        best = (margin if step else relevance).argmax()
        score[best] = margin[best]
        margin = np.minimum(margin, gain - penalty[:, best])
        margin[best] = -np.inf
    return score
