"""What the neural methods share."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Annotated, Any

from msgspec import Meta

from keymill.errors import UsageError
from keymill.models.library import Papers
from keymill.models.trained import TrainedMethod
from keymill.models.vectors import VectorStore
from keymill.records import Record
from keymill.text.batch import Batch, in_batches

_MOST_PAPERS = 200_000


class NeuralMethod(TrainedMethod, frozen=True):
    splits_compounds = True

    size: Annotated[int, Meta(ge=8, le=1024, description="The width of embeddings and hidden states.")] = 96
    epochs: Annotated[int, Meta(ge=1, le=1000, description="The most passes over the library.")] = 30
    minutes: Annotated[float, Meta(ge=0.01, le=200, description="The most time to train for.")] = 25.0
    seed: Annotated[int, Meta(ge=0, le=2**31, description="For the first weights, dropout and the batches' order.")] = 0

    @property
    def uses_torch(self) -> bool:
        return True

    @property
    def batch_characters(self) -> int:
        return 100_000

    def sample(self, library: Sequence[Record]) -> list[Record]:
        _check_torch()
        return self.teachers(Papers.of(library))[:_MOST_PAPERS]

    def batches(self, records: Sequence[Record]) -> Iterator[Batch]:
        return (Batch(some, self.splits_compounds, tagger=self.tagger) for some in in_batches(records))

    def load(self, fitted: bytes | None, store: VectorStore | None) -> Any:
        _check_torch()
        return super().load(fitted, store)


def _check_torch() -> None:
    if find_spec("torch") is None:
        raise UsageError('this method needs torch; run `pip install ".[torch]"` in keymill\'s folder')
