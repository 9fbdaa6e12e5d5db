"""Methods whose fit is counting, which workers can share."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from msgspec import Struct

from keymill.models.library import Papers
from keymill.models.method import Method
from keymill.records import Record


class CountingMethod(Method, frozen=True):
    """However the library's papers are cut into shards, merging their counts in order gives the same fit."""

    counted: ClassVar[type[Struct]]
    """The type that `count` returns."""

    def count(self, papers: Papers) -> Struct:
        raise NotImplementedError

    def merge(self, shards: Iterable[Any]) -> Any:
        """There is at least one shard, and each is read once."""
        raise NotImplementedError

    def fit(self, library: Sequence[Record]) -> Any:
        return self.merge(map(self.count, Papers.of(library).shards()))
