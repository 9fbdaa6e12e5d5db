"""What the methods that train on a library's keywords share."""

from collections.abc import Sequence

from keymill.errors import InputError
from keymill.models.library import Papers
from keymill.models.method import Method
from keymill.records import Record, subject_keywords

FEWEST_PAPERS = 20


class TrainedMethod(Method, frozen=True):
    reads_keywords = True

    @property
    def trained(self) -> bool:
        return True

    def teachers(self, library: Papers) -> list[Record]:
        """The papers to learn from. Their order is that of their digests, so any first part is a random sample."""
        found = [record for record in library.records if (record.abstract or record.text) and subject_keywords(record)]
        check_enough(found, "an abstract or text, and keywords")
        return found


def check_enough(papers: Sequence[object], having: str) -> None:
    if len(papers) < FEWEST_PAPERS:
        raise InputError(
            f"training needs at least {FEWEST_PAPERS} papers with {having}, and the library has {len(papers)}; "
            "name a larger one with --library, or use auto, which needs none"
        )
