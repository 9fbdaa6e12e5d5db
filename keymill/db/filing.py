"""Filing the entries of one source: which are known, which are edited, and which paper each belongs to."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Self

from msgspec import Struct
from sqlalchemy import Connection

from keymill import papers
from keymill.db import entries, records, tables
from keymill.db.bulk import new_ids, storable
from keymill.db.entries import Entry
from keymill.db.records import Version
from keymill.papers import Identity
from keymill.records import Record


class Arrival(Struct, frozen=True, gc=False):
    """An entry as it is in its file now. These are made before the collection is locked."""

    key: str
    version: Version
    identity: Identity

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(storable(record.id), Version.of(record), Identity.of(record))

    @property
    def digest(self) -> int:
        return self.version.digest

    @property
    def line(self) -> int:
        return self.version.record.line


_SIGNS_OF_ONE_ENTRY: tuple[Callable[[Entry | Arrival], Hashable], ...] = (
    lambda entry: (entry.key, entry.digest),
    # An entry with no key of its own has its line for a key, which changes when it moves.
    lambda entry: entry.key == str(entry.line) and entry.identity.keys and entry.identity,
    lambda entry: entry.identity.doi and (entry.key, entry.identity.doi),
    lambda entry: entry.identity.body and (entry.key, entry.identity.body),
    lambda entry: entry.identity.title and (entry.key, entry.identity.title),
)
"""From the surest to the weakest. A sign is false where the entry lacks it."""


def file_source(db: Connection, source_id: int, batch_id: int, arrivals: Sequence[Arrival]) -> Counter[str]:
    """Store what is new or edited. Count each arrival as stored, duplicate, updated or unchanged."""
    collection_id = entries.lock_collection(db, source_id)
    stored = entries.of_source(db, source_id)
    earlier, gone = _recognise(arrivals, stored)

    # Entries that have left the file are kept, ahead of those that it has now.
    changed: list[tuple[Arrival, Entry | None, int]] = []
    if entries.note_copy(db, source_id, batch_id):
        places = [(entry, position, entry.line) for position, entry in enumerate(gone)]
        for position, (arrival, entry) in enumerate(zip(arrivals, earlier, strict=True), start=len(gone)):
            if entry and entry.digest == arrival.digest:
                places.append((entry, position, arrival.line))
            else:
                changed.append((arrival, entry, position))
    else:  # An older copy must not undo edits, so it only adds the entries that have left the file since.
        unknown = [arrival for arrival, entry in zip(arrivals, earlier, strict=True) if entry is None]
        changed += [(arrival, None, position) for position, arrival in enumerate(unknown)]
        places = [(entry, position, entry.line) for position, entry in enumerate(stored, start=len(unknown))]
    entries.move(db, [(e.id, at, line) for e, at, line in places if (e.position, e.line) != (at, line)])

    counts = _store(db, collection_id, source_id, changed) if changed else Counter()
    counts["unchanged"] = len(arrivals) - len(changed)
    return counts


def _recognise(arrivals: Sequence[Arrival], stored: Sequence[Entry]) -> tuple[list[Entry | None], list[Entry]]:
    """Each arrival's stored entry, if it has one, and the entries left over. A key alone proves nothing."""
    found: list[Entry | None] = [None] * len(arrivals)
    left = {entry.id: entry for entry in stored}
    for sign in _SIGNS_OF_ONE_ENTRY:
        waiting: defaultdict[Hashable, deque[Entry]] = defaultdict(deque)
        for entry in left.values():
            if mark := sign(entry):
                waiting[mark].append(entry)
        for index, arrival in enumerate(arrivals if waiting else ()):
            matches = waiting.get(sign(arrival)) if found[index] is None else None
            if matches and not _namesakes(matches[0].identity, arrival.identity):
                found[index] = left.pop(matches.popleft().id)
    return found, list(left.values())


def _namesakes(old: Identity, new: Identity) -> bool:
    """Whether two entries are different papers even with one key and title, as two years' editorials are."""

    def differ(one: int, other: int) -> bool:
        return bool(one and other) and one != other

    if old.body and new.body:
        return differ(old.doi, new.doi) and differ(old.body, new.body)
    return differ(old.doi, new.doi) and differ(old.citation, new.citation)


class _Shelf:
    """Papers with their entries, found by identity."""

    def __init__(self, held: Iterable[Entry]) -> None:
        self.members: defaultdict[int, list[Entry]] = defaultdict(list)
        self._by_key: defaultdict[int, dict[int, None]] = defaultdict(dict)
        for entry in held:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        self.members[entry.paper_id].append(entry)
        for key in entry.identity.keys:
            self._by_key[key][entry.paper_id] = None

    def find(self, identity: Identity) -> int | None:
        for key in identity.keys:
            for paper_id in self._by_key.get(key, ()):
                if papers.belongs(identity, (entry.identity for entry in self.members[paper_id])):
                    return paper_id
        return None


def _store(
    db: Connection, collection_id: int, source_id: int, changed: Sequence[tuple[Arrival, Entry | None, int]]
) -> Counter[str]:
    edited = {old.id: old.paper_id for _, old, _ in changed if old}
    keys = {key for arrival, _, _ in changed for key in arrival.identity.keys}
    similar = entries.of_similar_papers(db, collection_id, keys, set(edited.values()))
    shelf = _Shelf(entry for entry in similar if entry.id not in edited)

    record_ids, entry_ids, paper_ids = (
        iter(new_ids(db, table, len(changed))) for table in (tables.records, tables.entries, tables.papers)
    )
    counts: Counter[str] = Counter()
    versions: dict[int, Version] = {}
    rows: list[tuple[Entry, Record]] = []
    for arrival, old, position in changed:
        paper_id = shelf.find(arrival.identity)
        counts["updated" if old else "duplicate" if paper_id else "stored"] += 1
        if paper_id is None:
            paper_id = old.paper_id if old and not shelf.members[old.paper_id] else next(paper_ids)
        record = arrival.version.record
        entry = Entry(
            id=old.id if old else next(entry_ids),
            key=arrival.key,
            record_id=next(record_ids),
            digest=arrival.digest,
            identity=arrival.identity,
            paper_id=paper_id,
            position=position,
            line=record.line,
        )
        shelf.add(entry)
        versions[entry.record_id] = arrival.version
        rows.append((entry, record))

    records.add(db, versions)
    touched = {entry.paper_id for entry, _ in rows}.union(edited.values())
    _point_papers(db, {paper: shelf.members[paper] for paper in touched if shelf.members[paper]})
    entries.put(db, source_id, rows, replacing=edited)
    entries.remove_papers(db, (paper for paper in touched if not shelf.members[paper]))
    return counts


def _point_papers(db: Connection, members: dict[int, list[Entry]]) -> None:
    """Give each paper the record of its only entry, or the merger of its entries' records."""
    record_ids = {paper: group[0].record_id for paper, group in members.items() if len(group) == 1}
    several = {paper: group for paper, group in members.items() if len(group) > 1}
    present = entries.paper_digests(db, members)
    copies = records.read(db, (entry.record_id for group in several.values() for entry in group))
    mergers: dict[int, Version] = {}
    for paper, group in several.items():
        merger = Version.of(papers.merge([copies[entry.record_id] for entry in group]))
        if same := next((entry for entry in group if entry.digest == merger.digest), None):
            record_ids[paper] = same.record_id
        elif merger.digest != present.get(paper):
            mergers[paper] = merger
    record_ids.update(zip(mergers, new_ids(db, tables.records, len(mergers)), strict=True))
    records.add(db, {record_ids[paper]: merger for paper, merger in mergers.items()})
    entries.add_papers(db, {paper: record for paper, record in record_ids.items() if paper not in present})
    entries.change_papers(db, {paper: record for paper, record in record_ids.items() if paper in present})
