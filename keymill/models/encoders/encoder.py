"""What all encoders share: long texts go in pieces, and no text is padded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from keymill.errors import InputError
from keymill.text.arrays import Floats, unit_rows


class Piece(NamedTuple):
    text: str
    tokens: list[int]


class Encoder:
    window: int
    """The most tokens that the model reads at once, its own marks included."""
    tokens_at_once: int
    on_gpu = False

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        raise NotImplementedError

    def embed(self, pieces: Sequence[Piece]) -> Floats:
        """A row for each piece. All have the same number of tokens, and fit the window."""
        raise NotImplementedError

    def encode(self, texts: Sequence[str]) -> Floats:
        """A row of length 1 for each text. That of a long text is the mean of its pieces', weighted by tokens."""
        by_length: dict[int, list[tuple[int, Piece]]] = defaultdict(list)
        for row, piece in enumerate(self._pieces(list(texts))):
            for part in self._fitting(piece):
                by_length[len(part.tokens)].append((row, part))

        sums = np.zeros((0, 0))
        for length, group in sorted(by_length.items()):
            step = max(1, self.tokens_at_once // length)
            for start in range(0, len(group), step):
                rows, pieces = zip(*group[start : start + step], strict=True)
                vectors = unit_rows(self.embed(pieces))
                sums = sums if sums.size else np.zeros((len(texts), vectors.shape[1]), np.float32)
                for row, vector in zip(rows, length * vectors, strict=True):
                    sums[row] += vector
        return unit_rows(sums)

    def _pieces(self, texts: list[str]) -> Iterator[Piece]:
        return map(Piece, texts, self.tokenize(texts))

    def _fitting(self, piece: Piece) -> Iterator[Piece]:
        """The piece itself, or parts of about equal size that each fit the window."""
        if len(piece.tokens) <= self.window:
            yield piece
            return
        text, count = piece.text, len(piece.tokens) // (self.window * 9 // 10) + 1
        size = len(text) / count
        cuts = [_word_start(text, round(size * place), int(size / 4)) for place in range(1, count)]
        for part in self._pieces([text[start:end] for start, end in pairwise([0, *cuts, len(text)])]):
            yield from self._fitting(part)


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Explain why a model cannot be had. The hub, the network and each file format raise errors of their own."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"the encoder {name} cannot be loaded: {cause}. Check its name and the network. For a machine without a "
            f"network, run `hf download {name}` on another, and copy its folder ~/.cache/huggingface"
        ) from None


def _word_start(text: str, place: int, reach: int) -> int:
    """The start of the word at this place, or the place itself if that is out of reach."""
    return text.rfind(" ", place - reach, place) + 1 or place
