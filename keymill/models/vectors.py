"""Texts' vectors, computed once for each encoder and text."""

from collections.abc import Mapping, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from xxhash import xxh3_128

from keymill.models import encoders
from keymill.text.arrays import Floats, unit_rows


class VectorStore(Protocol):
    """Where vectors are kept: on disk for files, in PostgreSQL for jobs. A key is 16 bytes."""

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Those of the vectors that are stored."""

    def put(self, vectors: Mapping[bytes, bytes]) -> None:
        """Store new vectors. Another process may have stored some of them meanwhile."""


@runtime_checkable
class PinnedStore(VectorStore, Protocol):
    """A job's store. It says which encoder was meant, as a worker may lack its folder or be in another directory."""

    source: str
    identity: str


class Vectors:
    """The encoder is loaded only when the store lacks a vector."""

    def __init__(self, encoder: str, store: VectorStore | None = None) -> None:
        if isinstance(store, PinnedStore):
            self.encoder, identity = store.source, store.identity
        else:
            self.encoder, identity = encoder, encoders.identity(encoder)
        self._store = store
        self._prefix = xxh3_128(identity.encode(errors="replace") + b"\0")

    def of(self, texts: Sequence[str]) -> Floats:
        """A row of length 1 for each text, so that a dot product is a cosine."""
        rows: dict[str, int] = {}
        row_of_text = [rows.setdefault(text, len(rows)) for text in texts]
        keyed = {self._key(text): text for text in rows}
        found = self._store.get(list(keyed)) if self._store else {}
        if missing := [key for key in keyed if key not in found]:
            # Half precision halves the store. Fresh vectors are rounded too, so the store changes no result.
            computed = encoders.load(self.encoder).encode([_sound(keyed[key]) for key in missing]).astype("<f2")
            new = dict(zip(missing, map(np.ndarray.tobytes, computed), strict=True))
            if self._store:
                self._store.put(new)
            found |= new
        table = np.frombuffer(b"".join(map(found.__getitem__, keyed)), "<f2").reshape(len(keyed), -1 if keyed else 1)
        return unit_rows(table.astype(np.float32))[row_of_text]

    def of_phrases(self, phrases: Sequence[str]) -> Floats:
        """Letter case and spacing do not count."""
        return self.of([" ".join(phrase.lower().split()) for phrase in phrases])

    def _key(self, text: str) -> bytes:
        digest = self._prefix.copy()
        digest.update(text.encode(errors="surrogatepass"))
        return digest.digest()


def _sound(text: str) -> str:
    """Tokenizers refuse lone surrogates."""
    return text.encode(errors="replace").decode()
