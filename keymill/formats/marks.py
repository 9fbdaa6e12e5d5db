"""The mark that tells generated keywords from those that people chose.

An entry's mark lists the phrases that keymill added to it. A keyword that is not in the list is a person's, and a
phrase of the list that is no longer among the keywords was deleted or edited by one.
"""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from keymill.records import Record

MARK = "keymill"
"""The BibTeX field that holds the list, and its name in `Record.fields`."""
GENERATED = "keymill-keywords"
"""The name in `Record.fields` of the generated keywords that the entry still has."""
NOTE = "Keywords added by keymill: "
"""How the list starts in a RIS note."""
SEPARATOR = "; "


def own_keywords(keywords: Iterable[str], marked: Sequence[str]) -> list[str]:
    """Letter case does not count, since reference managers change it."""
    generated = set(map(str.casefold, marked))
    return [keyword for keyword in keywords if keyword.strip().casefold() not in generated]


def as_fields(keywords: Iterable[str], marked: Sequence[str]) -> dict[str, str]:
    """What a record with these keywords and this mark keeps of the generated ones."""
    generated = set(map(str.casefold, marked))
    present = [keyword.strip() for keyword in keywords if keyword.strip().casefold() in generated]
    return {MARK: SEPARATOR.join(marked), GENERATED: SEPARATOR.join(present)} if marked else {}


def listed(record: Record, name: str) -> list[str]:
    """The phrases of `MARK` or `GENERATED`."""
    return list(filter(None, record.fields.get(name, "").split(SEPARATOR)))


class Change(Struct, frozen=True):
    """What happens to one record's generated keywords."""

    record: Record
    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.add or self.remove)

    def after(self, name: str) -> list[str]:
        """The phrases of `MARK` or `GENERATED` once the change is made."""
        return [*(phrase for phrase in listed(self.record, name) if phrase not in self.remove), *self.add]
