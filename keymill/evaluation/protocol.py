"""The choices that make two scores comparable."""

from collections.abc import Iterable
from typing import Literal, Self, TypeVar, get_args

from msgspec import Struct

from keymill.errors import UsageError, unknown
from keymill.models.recipe import MOST_PHRASES

T = TypeVar("T", bound=str)
Match = Literal["stemmed", "exact"]
Gold = Literal["all", "present", "absent"]
Average = Literal["macro", "micro"]
GOLD_SETS: tuple[Gold, ...] = get_args(Gold)
LIST_METRICS = ("R-precision", "MAP", "nDCG", "MRR", "BLEU-P", "BLEU-MRR")
_KS = (5, 10, 15)
_MOST_KS = 20
_MATCHES = {"stemmed": "Exact match after Porter stemming", "exact": "Exact match without stemming"}
_GOLD = {
    "all": "all gold keywords",
    "present": "the gold keywords that the text contains",
    "absent": "the gold keywords that the text lacks, of the phrases that it lacks",
}
_AVERAGES = {"macro": "mean over records", "micro": "counts pooled over records"}


class Protocol(Struct, frozen=True, kw_only=True):
    ks: tuple[int, ...] = _KS
    top: int = max(_KS)
    """The length of a method's answer."""
    match: Match = "stemmed"
    gold: Gold = "all"
    average: Average = "macro"
    metric: str = "F1@10"
    """What methods are compared by."""

    @classmethod
    def make(
        cls,
        k: int | Iterable[int] | None = None,
        top: int | None = None,
        match: str = "stemmed",
        gold: str = "all",
        average: str = "macro",
        metric: str | None = None,
    ) -> Self:
        """Check a user's choices, and fill in the rest."""
        given = [k] if isinstance(k, int) else list(k or ())
        for number in [*given, *([] if top is None else [top])]:
            if not isinstance(number, int) or not 1 <= number <= MOST_PHRASES:
                raise UsageError(f"{number!r} is no number of phrases; give k and top from 1 to {MOST_PHRASES}")
        usual = _KS if top is None else [*(one for one in _KS if one < top), top]
        ks = tuple(sorted(set(given or usual)))
        if len(ks) > _MOST_KS:
            raise UsageError(f"k has {len(ks)} values; give at most {_MOST_KS}")
        if top is not None and top < ks[-1]:
            raise UsageError(f"k={ks[-1]} needs that many phrases, but top is {top}; raise top, or leave it out")
        wanted = metric or f"F1@{10 if 10 in ks else ks[-1]}"
        return cls(
            ks=ks,
            top=top or ks[-1],
            match=_among("match", match, get_args(Match)),
            gold=_among("set of gold keywords", gold, GOLD_SETS),
            average=_among("average", average, get_args(Average)),
            metric=_among("metric", wanted, cls(ks=ks).metrics),
        )

    @property
    def metrics(self) -> tuple[str, ...]:
        """O is the number of a record's gold keywords, and M the number of phrases in its answer."""
        return (*(f"{name}@{k}" for k in (*self.ks, "O", "M") for name in ("P", "R", "F1")), *LIST_METRICS)

    def __str__(self) -> str:
        return f"{_MATCHES[self.match]}, against {_GOLD[self.gold]}; {_AVERAGES[self.average]}; precision divides by k."


def _among(kind: str, name: str, known: Iterable[T]) -> T:
    by_lower_case = {one.lower(): one for one in known}
    if name.lower() not in by_lower_case:
        raise unknown(kind, name, by_lower_case.values())
    return by_lower_case[name.lower()]
