"""Collections, jobs and results."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0001"
down_revision = None


def upgrade() -> None:
    _create_collections()
    _create_jobs()
    _create_outputs()


def _create_collections() -> None:
    op.create_table("collections", _key("id", sa.Integer), _required("name", sa.Text, unique=True))
    for name in ("uploads", "libraries"):
        op.create_table(name, _key("key", sa.Text), _key("part", sa.Integer), _required("data", sa.LargeBinary))
    op.create_table(
        "sources",
        _key("id", sa.Integer),
        _required("collection_id", sa.Integer, sa.ForeignKey("collections.id", ondelete="CASCADE")),
        _required("path", sa.Text),
        _required("topic", sa.Text),
        sa.Column("newest_batch", sa.BigInteger),
        sa.UniqueConstraint("collection_id", "path"),
    )
    op.create_table(
        "records",
        _key("id", sa.BigInteger),
        _required("digest", sa.BigInteger),
        _required("characters", sa.Integer),
        _required("has_abstract", sa.Boolean),
        _required("has_keywords", sa.Boolean),
        _required("fingerprints", ARRAY(sa.BigInteger)),
        _required("content", sa.JSON),
    )
    op.create_table(
        "papers", _key("id", sa.BigInteger), _required("record_id", sa.BigInteger, sa.ForeignKey("records.id"))
    )
    op.create_table(
        "entries",
        _key("id", sa.BigInteger),
        _required("source_id", sa.Integer, sa.ForeignKey("sources.id", ondelete="CASCADE"), index=True),
        _required("position", sa.Integer),
        _required("line", sa.Integer),
        _required("key", sa.Text),
        _required("record_id", sa.BigInteger, sa.ForeignKey("records.id")),
        _required("paper_id", sa.BigInteger, sa.ForeignKey("papers.id"), index=True),
        sa.Column("year", sa.Integer),
        _required("venue", sa.Text),
        _required("series", sa.Text),
        _required("topic", sa.Text),
        _required("identity", ARRAY(sa.BigInteger)),
        sa.Column("first_key", sa.BigInteger, index=True),
        sa.Column("second_key", sa.BigInteger, index=True),
    )


def _create_jobs() -> None:
    op.create_table(
        "jobs",
        _key("id", sa.Integer),
        _required("kind", sa.Text),
        _required("state", sa.Text, index=True),
        _required("title", sa.Text),
        _required("spec", sa.JSON),
        sa.Column("key", sa.Text, index=True),
        _required("requested", sa.Boolean),
        _required("total", sa.BigInteger),
        _required("done", sa.BigInteger),
        _required("counts", sa.JSON),
        _required("message", sa.Text),
        _required("created", sa.DateTime(timezone=True), server_default=sa.func.now()),
        sa.Column("started", sa.DateTime(timezone=True)),
        sa.Column("finished", sa.DateTime(timezone=True)),
    )
    op.create_table(
        "needs",
        _job_id(primary_key=True),
        _required("needed_id", sa.Integer, sa.ForeignKey("jobs.id"), primary_key=True, index=True),
    )
    op.create_table(
        "batches",
        _key("id", sa.BigInteger),
        _job_id(),
        _required("number", sa.Integer),
        _required("state", sa.Text),
        _required("size", sa.BigInteger),
        _required("record_ids", ARRAY(sa.BigInteger)),
        _required("spec", sa.JSON),
        _required("attempts", sa.Integer),
        sa.Column("token", sa.Text),
        sa.Column("due", sa.DateTime(timezone=True), index=True),
        _required("error", sa.Text),
        sa.Column("counts", sa.JSON),
        sa.Column("output", sa.JSON),
        sa.Index("ix_batches_job_id_state", "job_id", "state"),
    )
    op.create_table(
        "job_entries",
        _job_id(primary_key=True),
        _key("position", sa.Integer),
        _required("source_id", sa.Integer),
        _required("line", sa.Integer),
        _required("key", sa.Text),
        _required("record_id", sa.BigInteger),
        _required("own_record_id", sa.BigInteger),
    )
    op.create_table(
        "workers",
        _key("name", sa.Text),
        _required("queues", ARRAY(sa.Text)),
        _required("expires", sa.DateTime(timezone=True)),
    )


def _create_outputs() -> None:
    op.create_table(
        "results",
        _job_id(primary_key=True),
        _key("record_id", sa.BigInteger),
        _required("status", sa.Text),
        _required("content", sa.JSON),
    )
    op.create_table(
        "problems",
        _key("id", sa.BigInteger),
        _job_id(index=True),
        sa.Column("batch_id", sa.BigInteger),
        _required("content", sa.JSON),
    )
    op.create_table("reports", _job_id(primary_key=True), _required("content", sa.JSON))


def _required(name: str, *args: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, *args, nullable=False, **options)


def _key(name: str, kind: Any) -> sa.Column[Any]:
    return _required(name, kind, primary_key=True)


def _job_id(**options: Any) -> sa.Column[Any]:
    return _required("job_id", sa.Integer, sa.ForeignKey("jobs.id", ondelete="CASCADE"), **options)
