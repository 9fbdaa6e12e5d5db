"""The one training loop. It is seeded step by step, so a run that resumes ends as one that never stopped."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec
import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor, nn
from xxhash import xxh3_128_hexdigest

from keymill import __version__
from keymill.errors import KeymillError
from keymill.models import checkpoints
from keymill.models.neural.method import NeuralMethod
from keymill.models.neural.reader import one_thread
from keymill.models.packing import pack

log = logging.getLogger(__name__)

N = TypeVar("N", bound=nn.Module)
Example = Any
"""A tuple of arrays, of which the first has a row for each token."""

_BATCH = 16
_RATE = 0.004
_MOST_HELD_OUT = 320
_STEPS_BETWEEN_CHECKS = 250
_PATIENCE = 3
"""Checks in a row without a better held-out loss. Each halves the learning rate."""


class _Progress(msgspec.Struct):
    step: int = 0
    seconds: float = 0.0
    rate: float = _RATE
    best_loss: float = math.inf
    setbacks: int = 0
    best: bytes = b""
    weights: bytes = b""
    moments: bytes = b""


def train(build: Callable[[], nn.Module], examples: Sequence[Example], method: NeuralMethod) -> bytes:
    """The weights that did best on held-out examples, as safetensors. Calling the network gives a batch's loss."""
    held = max(min(len(examples) // 10, _MOST_HELD_OUT), 1)
    held_out, batches = _batches(examples[:held]), _batches(examples[held:])
    between, last = min(_STEPS_BETWEEN_CHECKS, max(len(batches), 20)), method.epochs * len(batches)
    key = xxh3_128_hexdigest(
        pack([__version__, type(method).__name__, method, list(map(xxh3_128_hexdigest, map(pack, examples)))])
    )
    store, device = checkpoints.store.get(), "cuda" if torch.cuda.is_available() else "cpu"

    with torch.random.fork_rng(), one_thread():
        torch.manual_seed(method.seed)
        network = build().to(device)
        optimizer = torch.optim.Adam(network.parameters(), fused=True)
        progress = _resumed(store.get(key), network, optimizer)
        began = time.monotonic() - progress.seconds
        while progress.step < last and progress.setbacks < _PATIENCE and progress.seconds < 60 * method.minutes:
            epoch, place = divmod(progress.step, len(batches))
            order = np.random.default_rng([method.seed, epoch]).permutation(len(batches))
            done = max(progress.step / last, progress.seconds / (60 * method.minutes))
            torch.manual_seed(method.seed + progress.step + 1)
            # Toward the end of its epochs or its time, the rate falls to nothing.
            _step(network, optimizer, batches[order[place]], progress.rate * min(1, 3 * (1 - done)))
            progress.step, progress.seconds = progress.step + 1, time.monotonic() - began
            if progress.step % between == 0 or progress.step == last or progress.seconds >= 60 * method.minutes:
                loss = _check(network, optimizer, held_out, progress)
                store.put(key, msgspec.msgpack.encode(progress))
                log.info("epoch %.1f, %.0f s: held-out loss %.3f", progress.step / len(batches), progress.seconds, loss)
    store.drop(key)
    if not progress.best:
        raise KeymillError("the training diverged; try another seed, or a smaller size")
    return progress.best


def restored(network: N, weights: bytes) -> N:
    """On the CPU, where a text's result is the same every time."""
    network.load_state_dict(load(weights))
    return network.eval().requires_grad_(False)


def _batches(examples: Sequence[Example]) -> list[list[Example]]:
    """Texts of about one length go together, so that little is padded. Packing would hide that, but is slower."""
    ordered = sorted(examples, key=lambda example: len(example[0]))
    return [ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH)]


def _step(network: nn.Module, optimizer: torch.optim.Optimizer, batch: list[Example], rate: float) -> None:
    optimizer.param_groups[0]["lr"] = rate
    optimizer.zero_grad()
    network.train()(batch).backward()
    nn.utils.clip_grad_norm_(network.parameters(), 5)
    optimizer.step()


def _check(
    network: nn.Module, optimizer: torch.optim.Optimizer, held_out: list[list[Example]], progress: _Progress
) -> float:
    with torch.no_grad():
        loss = sum(float(network.eval()(batch)) for batch in held_out) / len(held_out)
    moments = optimizer.state_dict()["state"]
    progress.weights = _saved(network.state_dict())
    progress.moments = _saved({f"{n}/{name}": value for n, state in moments.items() for name, value in state.items()})
    if loss < progress.best_loss:
        progress.best_loss, progress.best, progress.setbacks = loss, progress.weights, 0
    else:
        progress.setbacks, progress.rate = progress.setbacks + 1, progress.rate / 2
    return loss


def _resumed(checkpoint: bytes, network: nn.Module, optimizer: torch.optim.Optimizer) -> _Progress:
    if not checkpoint:
        return _Progress()
    progress = msgspec.msgpack.decode(checkpoint, type=_Progress)
    network.load_state_dict(load(progress.weights))
    moments: dict[int, dict[str, Tensor]] = {}
    for name, value in load(progress.moments).items():
        number, _, part = name.partition("/")
        moments.setdefault(int(number), {})[part] = value.clone()
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    log.info("resuming after step %d", progress.step)
    return progress


def _saved(tensors: dict[str, Tensor]) -> bytes:
    return save({name: tensor.detach().cpu().clone() for name, tensor in tensors.items()})
