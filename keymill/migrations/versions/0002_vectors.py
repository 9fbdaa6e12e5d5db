"""Stored vectors, and a queue for each job, which until now was its kind."""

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
