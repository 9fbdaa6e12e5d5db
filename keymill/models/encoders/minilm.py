"""The default encoder: all-MiniLM-L6-v2 on onnxruntime."""

import logging
from collections.abc import Sequence

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from keymill.models.encoders import DEFAULT_ENCODER
from keymill.models.encoders.bertgraph import bert_graph
from keymill.models.encoders.encoder import Encoder, Piece, loading
from keymill.text.arrays import Floats

log = logging.getLogger(__name__)

_REPOSITORY = f"sentence-transformers/{DEFAULT_ENCODER}"


class MiniLM(Encoder):
    window = 256
    tokens_at_once = 192

    def __init__(self) -> None:
        with loading(_REPOSITORY):
            self._tokenizer = Tokenizer.from_file(_file("tokenizer.json"))
            weights = load_file(_file("model.safetensors"))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._words = weights["embeddings.word_embeddings.weight"]
        self._positions = (
            weights["embeddings.position_embeddings.weight"] + weights["embeddings.token_type_embeddings.weight"][0]
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # keymill spreads work over processes.
        # Its fused layer normalisation is four times as slow as the plain one.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        graph = bert_graph(weights, layers=6, heads=12)
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        return [self._tokenizer.encode(text).ids for text in texts]

    def embed(self, pieces: Sequence[Piece]) -> Floats:
        ids = np.array([piece.tokens for piece in pieces])
        embedded = self._words[ids] + self._positions[: ids.shape[1]]
        states: Floats = self._session.run(None, {"embedded": embedded})[0]
        mean: Floats = states.mean(axis=1)
        return mean


def _file(name: str) -> str:
    """A file that was downloaded once needs no network."""
    if isinstance(path := try_to_load_from_cache(_REPOSITORY, name), str):
        return path
    log.info("downloading %s of %s", name, _REPOSITORY)
    return hf_hub_download(_REPOSITORY, name)
