"""Stored vectors, and a queue for each job, which until now was its kind. Unfinished evaluations start over."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "vectors",
        sa.Column("key", sa.LargeBinary, primary_key=True),
        sa.Column("encoder", sa.Text, nullable=False),
        sa.Column("vector", sa.LargeBinary, nullable=False),
    )
    op.add_column("jobs", sa.Column("queue", sa.Text))
    op.execute("UPDATE jobs SET queue = kind")
    op.alter_column("jobs", "queue", nullable=False)

    # Their finished batches hold tallies that lack most measures. The extractions that they need are kept.
    unfinished = "kind = 'evaluate' AND state <> 'done'"
    op.execute(
        "UPDATE batches SET state = 'queued', attempts = 0, due = now(), error = '', counts = NULL, output = NULL "
        f"WHERE state = 'done' AND job_id IN (SELECT id FROM jobs WHERE {unfinished})"
    )
    op.execute(f"UPDATE jobs SET done = 0, counts = '{{}}' WHERE {unfinished}")
