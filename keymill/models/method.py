"""What a method is."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from msgspec import Struct, json

from keymill.records import Record
from keymill.text.arrays import Floats
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates


class Ranking(Struct, frozen=True):
    candidates: Candidates
    score: Floats


class Method(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One way to rank phrases. Its fields are its parameters, and its docstring's first line describes it."""

    paper: ClassVar[str]
    learned: ClassVar[type[Struct] | None] = None
    """The type that `fit` returns, made of arrays and plain values; None if the method needs no library."""

    @classmethod
    def summary(cls) -> str:
        return (cls.__doc__ or "").partition("\n")[0]

    @property
    def trained(self) -> bool:
        """Whether `fit` trains on the library, so that a record's own share cannot be taken out again."""
        return False

    def fit(self, library: Sequence[Record]) -> Struct:
        """Learn from the library, which may be empty, hold duplicates and come in any order."""
        raise NotImplementedError

    def rank(self, batch: Batch, learned: Any) -> Ranking:
        raise NotImplementedError


def describe_parameters(kind: type[Method]) -> Iterator[tuple[str, str, str, str]]:
    """Each parameter's name, default, allowed values and meaning."""
    for name, schema in json.schema(kind)["$defs"][kind.__name__]["properties"].items():
        allowed = schema.get("anyOf", [schema])[0]
        if "maximum" in allowed:
            values = f"{allowed['minimum']:g} to {allowed['maximum']:g}"
        else:
            values = ", ".join(allowed.get("enum", ["true", "false"] if allowed.get("type") == "boolean" else ["text"]))
        default = "" if schema["default"] is None else str(schema["default"]).lower()
        yield name, default, values, schema.get("description", "")
