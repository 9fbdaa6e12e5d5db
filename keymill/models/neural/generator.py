"""An encoder-decoder with attention that generates a word or copies one from the text.

An output is 0 for the end of a phrase, then one of the words that can be generated, then one that only this text has.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from keymill.models.neural.inputs import LONGEST
from keymill.models.neural.reader import IMPOSSIBLE, Reader, one_thread
from keymill.text.arrays import Ints


class Generator(nn.Module):
    def __init__(self, words: int, outputs: int, size: int) -> None:
        super().__init__()
        self.outputs = outputs
        self.reader = Reader(words, size)
        self.start = nn.Linear(2 * size, 2 * size)
        self.previous = nn.Embedding(outputs + 1, size)
        self.decoder = nn.GRU(3 * size, 2 * size, batch_first=True)
        self.attention = nn.Linear(2 * size, 2 * size, bias=False)
        self.mix = nn.Linear(4 * size, size)
        self.gist = nn.EmbeddingBag(words + 1, size, mode="sum", padding_idx=0)
        self.generation = nn.Linear(size, outputs)
        self.copying = nn.Linear(3 * size, 2 * size)
        nn.init.normal_(self.previous.weight, std=0.15)
        nn.init.zeros_(self.gist.weight)

    def forward(self, examples: Sequence[tuple[Ints, Ints, Ints]]) -> Tensor:
        """The mean of −log P(keyword | text). An example is the tokens, their outputs, and its keywords' outputs."""
        texts, sources, keywords = zip(*examples, strict=True)
        (states, gist), source = self._encode(texts), self.reader.padded(sources, -1)
        target = self.reader.padded(keywords, -1)
        target = target[..., : int((target >= 0).sum(2).max())]
        before = nn.functional.pad(target.clamp(min=0), (1, -1))
        hidden = self._first(states, source).repeat_interleave(target.shape[1], 1)
        mixed, copy, _ = self._decode(states, source, before, hidden)

        real = target.flatten(1) >= 0
        wanted, matches = target.flatten(1)[real], (target.flatten(1)[..., None] == source[:, None])[real]
        generate, copy = self.generation((mixed + gist)[real]), copy[real]
        generated = generate.gather(1, wanted.clamp(max=self.outputs - 1)[:, None])
        ways = [
            generated.masked_fill(wanted[:, None] >= self.outputs, IMPOSSIBLE),
            copy.masked_fill(~matches, IMPOSSIBLE),
        ]
        loss = torch.cat([generate, copy], 1).logsumexp(1) - torch.cat(ways, 1).logsumexp(1)
        return loss.sum() / (target[..., 0] >= 0).sum()

    @one_thread()
    def search(self, text: Ints, outputs: Ints, beam: int) -> list[tuple[list[int], float]]:
        """Every phrase that was in the beam, with its probability."""
        (states, gist), source = self._encode([text]), self.reader.padded([outputs])
        hidden, phrases, chance = self._first(states, source), torch.zeros((1, 1), dtype=torch.long), torch.ones(1)
        found: list[tuple[list[int], float]] = []
        for length in range(LONGEST + 1):
            mixed, copy, hidden = self._decode(states, source, phrases[None, :, -1:], hidden)
            shares = torch.cat([self.generation((mixed + gist)[0]), copy[0]], 1).softmax(1) * chance[:, None]
            following = nn.functional.pad(shares[:, : self.outputs], (0, len(text)))
            following.index_add_(1, source[0], shares[:, self.outputs :])
            if length:
                found += zip(phrases[:, 1:].tolist(), following[:, 0].tolist(), strict=True)
            following[:, 0] = 0
            chance, best = following.flatten().topk(min(beam, following.numel()))
            chance, best = chance[chance > 1e-5], best[chance > 1e-5]
            if not len(best):
                break
            kept = best // following.shape[1]
            phrases, hidden = torch.cat([phrases[kept], best[:, None] % following.shape[1]], 1), hidden[:, kept]
        return found

    def _encode(self, texts: Sequence[Ints]) -> tuple[Tensor, Tensor]:
        """The tokens' states, and each text as a bag of words, from which a small network learns its subject sooner."""
        tokens = self.reader.padded(texts)
        words = tokens[..., 0]
        gist = self.gist(words) / (words > 0).sum(1, keepdim=True).clamp(min=1).sqrt()
        return self.reader(tokens), self.reader.dropout(gist)[:, None]

    def _first(self, states: Tensor, source: Tensor) -> Tensor:
        real = (source >= 0)[..., None]
        return torch.tanh(self.start((states * real).sum(1) / real.sum(1)))[None]

    def _decode(self, states: Tensor, source: Tensor, before: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`before` is by text, phrase and step. Gives what to generate from, the scores for copying, and the state."""
        texts, phrases, steps = before.shape
        padding, before = (source < 0)[:, None], before.flatten(1)
        # The decoder also reads the states of the places that the word before may have been copied from.
        places = (before[..., None] == source[:, None]).float()
        inputs = [
            self.previous(before.clamp(max=self.outputs)),
            places @ states / places.sum(2, keepdim=True).clamp(min=1),
        ]
        decoded, hidden = self.decoder(torch.cat(inputs, 2).reshape(texts * phrases, steps, -1), hidden)
        decoded = decoded.reshape(texts, phrases * steps, -1)
        weights = (self.attention(decoded) @ states.mT).masked_fill(padding, IMPOSSIBLE).softmax(2)
        mixed = torch.tanh(self.mix(torch.cat([decoded, weights @ states], 2)))
        copy = (self.copying(torch.cat([decoded, mixed], 2)) @ states.mT).masked_fill(padding, IMPOSSIBLE)
        return mixed, copy, hidden
