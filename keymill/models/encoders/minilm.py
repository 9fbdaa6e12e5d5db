"""The default encoder: all-MiniLM-L6-v2 on onnxruntime."""

from collections.abc import Sequence

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from keymill.models.encoders.encoder import Encoder, Piece
from keymill.text.arrays import Floats

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"


class MiniLM(Encoder):
    window = 256
    tokens_at_once = 256

    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(hf_hub_download(_REPOSITORY, "tokenizer.json"))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(hf_hub_download(_REPOSITORY, "onnx/model.onnx"), options)

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        return [self._tokenizer.encode(text).ids for text in texts]

    def embed(self, pieces: Sequence[Piece]) -> Floats:
        ids = np.array([piece.tokens for piece in pieces])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states: Floats = self._session.run(None, inputs)[0]
        return states.mean(axis=1)
