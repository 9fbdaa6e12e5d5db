"""A BiLSTM with a conditional random field over the labels outside, begins and inside."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from keymill.models.neural.reader import IMPOSSIBLE, Reader, one_thread
from keymill.text.arrays import Floats, Ints


class Tagger(nn.Module):
    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.reader = Reader(words, size)
        self.emission = nn.Linear(2 * size, 3)
        self.transition = nn.Parameter(torch.tensor([[0.0, -3, -8], [0, -3, 0], [0, -3, -1]]))

    def potentials(self, texts: Sequence[Ints]) -> Tensor:
        """By text, token, the label before and the token's label. A text begins after the label 0."""
        found: Tensor = self.emission(self.reader(self.reader.padded(texts)))[:, :, None, :] + self.transition
        return found

    def forward(self, examples: Sequence[tuple[Ints, Ints]]) -> Tensor:
        """The mean of −log P(labels | text)."""
        texts, labels = zip(*examples, strict=True)
        return negative_log_likelihood(self.potentials(texts), self.reader.padded(labels, -1)).mean()

    @one_thread()
    def chain(self, text: Ints) -> tuple[Floats, Floats]:
        return posterior(self.potentials([text])[0].double().numpy())


def negative_log_likelihood(potentials: Tensor, labels: Tensor) -> Tensor:
    """For each text. The label −1 marks padding."""
    real, label = labels >= 0, labels.clamp(min=0)
    pair = 3 * nn.functional.pad(label, (1, -1)) + label
    gold = (potentials.flatten(2).gather(2, pair[..., None])[..., 0] * real).sum(1)

    # The sum over all labellings is a product of matrices, which is taken in pairs.
    identity = IMPOSSIBLE * (1 - torch.eye(3, device=labels.device))
    matrices = torch.where(real[..., None, None], potentials, identity)
    while (count := matrices.shape[1]) > 1:
        products = (matrices[:, : count - 1 : 2, :, :, None] + matrices[:, 1::2, None]).logsumexp(3)
        matrices = torch.cat([products, matrices[:, count - count % 2 :]], 1)
    return matrices[:, 0, 0].logsumexp(1) - gold


def posterior(potentials: Floats) -> tuple[Floats, Floats]:
    """For each token of one text: P(label), and P(label | the label before)."""
    step, ahead = np.exp(potentials - potentials.max(axis=(1, 2), keepdims=True)), np.ones(3)
    for token in reversed(range(len(step))):
        step[token] *= ahead
        ahead = step[token].sum(axis=1)
        ahead /= ahead.max()
    step /= step.sum(axis=2, keepdims=True)
    marginal, before = np.empty((len(step), 3)), np.array([1.0, 0, 0])
    for token in range(len(step)):
        marginal[token] = before = before @ step[token]
    return marginal, step
