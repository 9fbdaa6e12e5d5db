"""The bidirectional LSTM with which both networks read a text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from keymill.models.neural.inputs import TRAITS
from keymill.text.arrays import Ints

IMPOSSIBLE = -1e4
"""As a logarithm. Unlike −∞, it gives no undefined gradient."""


@contextmanager
def one_thread() -> Iterator[None]:
    """keymill spreads work over processes, and several threads would not add in the same order every time."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class Reader(nn.Module):
    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.columns = nn.ModuleList(nn.Embedding(values, size) for values in (words + 1, *TRAITS))
        for weight in self.columns.parameters():
            nn.init.normal_(weight, std=0.15)
        self.lstm = nn.LSTM(size, size, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(0.2)

    def forward(self, tokens: Tensor) -> Tensor:
        """By text and token, a state of twice the size."""
        embedded = sum(column(tokens[..., place]) for place, column in enumerate(self.columns))
        states: Tensor = self.dropout(self.lstm(self.dropout(embedded))[0])
        return states

    def padded(self, arrays: Sequence[Ints], fill: int = 0) -> Tensor:
        """Arrays of different lengths as one tensor, where the weights are."""
        rows = pad_sequence([torch.tensor(array, dtype=torch.long) for array in arrays], True, fill)
        return rows.to(next(self.parameters()).device)
