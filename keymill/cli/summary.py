"""What a run on files met on its way, and the exit status that follows from it."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator

import typer

from keymill.cli.output import count, say
from keymill.papers import Register
from keymill.records import Problem, Record, Result


class Summary:
    def __init__(self) -> None:
        self._problems: set[Problem] = set()
        self._statuses: Counter[str] = Counter()
        self._papers = Register()
        self._unanswered: deque[Record] = deque()

    def problem(self, problem: Problem) -> None:
        """Name an unreadable entry, once even if its file is both input and library."""
        if problem not in self._problems:
            self._problems.add(problem)
            say(str(problem))

    def records(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            self._papers.number(record)
            self._unanswered.append(record)
            yield record

    def results(self, results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            record = self._unanswered.popleft()
            self._statuses[result.status] += 1
            if result.status == "failed":
                say(str(Problem(source=record.source, line=record.line, entry=record.id, message=result.message)))
            yield result

    @property
    def exit_status(self) -> int:
        if self._statuses and self._statuses["failed"] == self._statuses.total():
            return 1
        return 3 if self._problems or self._statuses["failed"] else 0

    def finish(self) -> None:
        read = self._statuses.total()
        details = {
            "without abstract (ranked from the title)": self._statuses["title-only"],
            "duplicate": read - len(self._papers),
            "failed": self._statuses["failed"],
            "unreadable": len(self._problems),
        }
        say("; ".join([f"{count(read, 'record')} read", *(f"{n:,} {what}" for what, n in details.items() if n)]) + ".")
        raise typer.Exit(self.exit_status)
