"""A BERT encoder as an ONNX graph that multiplies in 8-bit integers.

Ready-made 8-bit graphs scale a whole batch at once, so a text's vector depends on the texts beside it. This one
scales each token on its own, which also brings it closer to the 32-bit model.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from keymill.text.arrays import Array

_FUSED = "com.microsoft"
_LARGEST_WEIGHT = 63
"""Processors without VNNI add two products in 16 bits, which larger weights would overflow."""


class _Graph:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        """An input is an earlier node's name or a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"node{len(self.nodes)}"], domain=domain, **attributes))
        return f"node{len(self.nodes) - 1}"

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
        return f"constant{len(self.constants) - 1}"

    def times(self, states: str, *layers: str) -> list[str]:
        """The states times each linear layer's matrix. The operator that follows adds the bias."""
        largest = self.add("ReduceMax", self.add("Abs", states), axes=[-1])
        step = self.add("Div", largest, np.float32(127))
        one, middle = np.float32(1), np.uint8(128)
        whole = self.add("QuantizeLinear", self.add("Div", states, step), one, middle)
        products = []
        for layer in layers:
            matrix = self.weights[f"{layer}.weight"].T
            scale = np.abs(matrix).max(axis=0) / np.float32(_LARGEST_WEIGHT)
            rounded = np.rint(matrix / scale).astype(np.int8)
            product = self.add("MatMulIntegerToFloat", whole, rounded, one, scale, middle, domain=_FUSED)
            products.append(self.add("Mul", product, step))
        return products

    def normalised(self, states: str, module: str) -> str:
        scale, shift = (self.weights[f"{module}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self.add("LayerNormalization", states, scale, shift, epsilon=1e-12)

    def residual(self, module: str, inner: str, states: str) -> str:
        dense = self.add("Add", *self.times(inner, f"{module}.dense"), self.weights[f"{module}.dense.bias"])
        return self.normalised(self.add("Add", dense, states), module)


def bert_graph(weights: Mapping[str, Array], layers: int, heads: int) -> bytes:
    """From "embedded", the sums of word, position and type embeddings by text and token, to the last layer's states."""
    graph = _Graph(weights)
    states = graph.normalised("embedded", "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(layers)):
        roles = [f"{layer}.attention.self.{role}" for role in ("query", "key", "value")]
        bias = np.concatenate([weights[f"{role}.bias"] for role in roles])
        attended = graph.add("MultiHeadAttention", *graph.times(states, *roles), bias, domain=_FUSED, num_heads=heads)
        states = graph.residual(f"{layer}.attention.output", attended, states)
        dense = f"{layer}.intermediate.dense"
        inner = graph.add("BiasGelu", *graph.times(states, dense), weights[f"{dense}.bias"], domain=_FUSED)
        states = graph.residual(f"{layer}.output", inner, states)

    shape: list[str | int] = ["texts", "tokens", len(weights["embeddings.LayerNorm.bias"])]
    first, last = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in ("embedded", states))
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    body = helper.make_graph(graph.nodes, "bert", [first], [last], graph.constants)
    return bytes(helper.make_model(body, opset_imports=versions, ir_version=8).SerializeToString())
