"""A tree of topics, as plain data."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

SIZE, MOST_TOPICS = 150, 1000


class Topic(Struct, frozen=True):
    name: str
    papers: int
    """How many papers have this topic or one below it."""
    ids: tuple[str, ...]
    """The papers that have this very topic."""
    also: tuple[str, ...] = ()
    """Its synonyms and acronyms."""
    children: tuple["Topic", ...] = ()


class TopicTree(Struct, frozen=True):
    papers: int
    covered: int
    """How many of the papers have a topic."""
    topics: tuple[Topic, ...]
    record: str | None = None
    """In the tree of one record, its title or its id."""

    def walk(self) -> Iterator[tuple[int, Topic]]:
        """Each topic after its parent, with its depth from 0."""
        return _walk(self.topics, 0)

    @property
    def heading(self) -> str:
        if self.record is not None:
            return shown(self.record) or "Topics"
        return f"Topics of {self.papers:,} paper{'' if self.papers == 1 else 's'} ({self.covered:,} under one or more)"

    def __str__(self) -> str:
        lines = [self.heading]
        for root in self.topics:
            lines += [""] * (self.record is None or len(lines) == 1)
            lines += self._lines(root, "", "")
        return "\n".join(lines)

    def _lines(self, topic: Topic, branch: str, indent: str) -> Iterator[str]:
        yield branch + shown(topic.name) + (f"  {topic.papers:,}" if self.record is None else "")
        for child in topic.children:
            fork, rail = ("└─ ", "   ") if child is topic.children[-1] else ("├─ ", "│  ")
            yield from self._lines(child, indent + fork, indent + rail)


def _walk(topics: Sequence[Topic], depth: int) -> Iterator[tuple[int, Topic]]:
    for topic in topics:
        yield depth, topic
        yield from _walk(topic.children, depth + 1)


def shown(text: str) -> str:
    """The text without the codes that would steer a terminal or that XML forbids."""
    return "".join(c if c.isprintable() or c in "\u200c\u200d" else "\ufffd" for c in " ".join(text.split()))
