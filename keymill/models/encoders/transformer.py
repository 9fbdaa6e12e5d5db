"""Any model that sentence-transformers can load, on a GPU when there is one."""

import logging
from collections.abc import Sequence

from sentence_transformers import SentenceTransformer

from keymill.models.encoders.encoder import Encoder, Piece, loading
from keymill.text.arrays import Floats

# It would list the unused weights of every model that was trained with a head, such as BERT.
logging.getLogger("transformers").setLevel(logging.ERROR)

_LONGEST = 2048
"""Attention costs the square of a piece's tokens, so a wider window is not used in full."""


class Transformer(Encoder):
    def __init__(self, name: str) -> None:
        with loading(name):
            self._model = SentenceTransformer(name)
        self.window = min(self._model.max_seq_length or _LONGEST, _LONGEST)
        self.on_gpu = self._model.device.type != "cpu"
        self.tokens_at_once = 16_384 if self.on_gpu else 1024

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        tokens: list[list[int]] = self._model.tokenizer(texts, verbose=False)["input_ids"]
        return tokens

    def embed(self, pieces: Sequence[Piece]) -> Floats:
        return self._model.encode([piece.text for piece in pieces], batch_size=len(pieces), show_progress_bar=False)
