"""Arrays that wait in temporary files, so that merging a library's counts needs little more memory than its result."""

from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

import numpy as np

from keymill.text.arrays import Array, Ints, Keys, offsets, run_starts

BUCKETS = 64
_BYTES_IN_MEMORY = 1 << 22


class Spool:
    """Gives back, once, what was added."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 - reading closes it
        self._shapes: list[list[tuple[np.dtype[np.generic], int]]] = []

    def add(self, *arrays: Array) -> None:
        self._shapes.append([(array.dtype, array.nbytes) for array in arrays])
        for array in arrays:
            self._file.write(array.tobytes())

    def __iter__(self) -> Iterator[list[Array]]:
        with self._file as file:
            file.seek(0)
            for shapes in self._shapes:
                yield [np.frombuffer(file.read(size), dtype) for dtype, size in shapes]


class Buckets:
    """Rows of some columns, sorted into buckets. Within each they keep their order."""

    def __init__(self) -> None:
        self._spools = [Spool() for _ in range(BUCKETS)]

    def add(self, bucket: Ints, *columns: Array) -> None:
        order, bounds = np.argsort(bucket.astype(np.uint8), kind="stable"), offsets(np.bincount(bucket, None, BUCKETS))
        for spool, rows in zip(self._spools, np.split(order, bounds[1:-1]), strict=True):
            spool.add(*(column[rows] for column in columns))

    def __iter__(self) -> Iterator[list[Array]]:
        return ([np.concatenate(parts) for parts in zip(*spool, strict=True)] for spool in self._spools)


class KeyCounter:
    def __init__(self) -> None:
        self._buckets = Buckets()

    def add(self, keys: Keys) -> None:
        self._buckets.add((keys // np.uint64(2**64 // BUCKETS)).astype(np.int64), keys)

    def counts(self, fewest: int, most_keys: int) -> tuple[Keys, Ints]:
        """The keys in order, and their counts. Where there are too many, the rarest are left out."""
        found, room = [], most_keys // BUCKETS
        for (keys,) in self._buckets:
            keys.sort()
            starts = np.flatnonzero(run_starts(keys))
            count = np.diff(starts, append=len(keys)).astype(np.int32)
            too_rare = np.partition(count, -room - 1)[-room - 1] if len(count) > room else 0
            kept = count > max(too_rare, fewest - 1)
            found.append((keys[starts[kept]], count[kept]))
        return np.concatenate([keys for keys, _ in found]), np.concatenate([count for _, count in found])
