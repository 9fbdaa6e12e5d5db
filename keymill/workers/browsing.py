"""`Client.browse`: what the pages show of collections and explore jobs, each in a few look-ups."""

from msgspec.structs import replace

from keymill.db import browsing, jobs, outputs, records, subjects
from keymill.db.database import Database
from keymill.db.jobs import Job
from keymill.db.subjects import Kind, Subject
from keymill.records import Record, Result


class Browser:
    def __init__(self, database: Database) -> None:
        self._database = database

    def collections(self) -> list[str]:
        with self._database.transaction() as db:
            return browsing.names(db)

    def collection_of(self, job_id: int) -> str | None:
        with self._database.transaction() as db:
            return browsing.collection_of(db, job_id)

    def family(self, job_id: int) -> list[Job]:
        """The jobs that a job needs, and then itself."""
        with self._database.transaction() as db:
            return jobs.with_needs(db, job_id)

    def extractions(self, collection: str, most: int = 20) -> list[Job]:
        with self._database.transaction() as db:
            return [jobs.get(db, job_id) for job_id in browsing.extractions(db, collection, most)]

    def subjects(self, job_id: int, kind: Kind, start: int = 0, most: int = 1000, search: str = "") -> list[Subject]:
        """Of an explore job."""
        with self._database.transaction() as db:
            return subjects.read(db, jobs.get(db, job_id).id, kind, start, most, search)

    def papers(self, job_id: int, subject: Subject, start: int, most: int) -> list[tuple[int, Record, Result]]:
        """A subject's papers, newest first, each with its number in the extraction."""
        with self._database.transaction() as db:
            (extraction,) = jobs.get(db, job_id).needs
            lines = browsing.lines(db, extraction, subjects.positions(db, job_id, subject, start, most))
            ids = [line.record_id for line in lines]
            papers, results = records.read(db, ids), outputs.results_by_record(db, extraction, ids)
        return [
            (line.position + 1, replace(papers[line.record_id], id=line.key), results[line.record_id]) for line in lines
        ]
