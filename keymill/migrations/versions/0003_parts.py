"""Large files are ingested in parts, and records have no foreign keys to them."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table in ("entries", "papers"):
        op.drop_constraint(f"{table}_record_id_fkey", table)
    op.create_table(
        "deliveries",
        sa.Column("id", sa.BigInteger, primary_key=True),
        sa.Column("job_id", sa.Integer, sa.ForeignKey("jobs.id", ondelete="CASCADE")),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("sources.id", ondelete="CASCADE"), nullable=False),
        sa.Column("unread", sa.Integer, nullable=False),
        sa.Column("batch_id", sa.BigInteger),
        sa.Column("planned", sa.Boolean, nullable=False),
        sa.Column("counts", sa.JSON, nullable=False),
    )
    op.create_table(
        "parts",
        sa.Column("delivery_id", sa.BigInteger, sa.ForeignKey("deliveries.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("data", sa.LargeBinary),
        sa.Column("arrivals", sa.LargeBinary),
        sa.Column("steps", sa.LargeBinary),
        sa.Column("record_ids", ARRAY(sa.BigInteger)),
        sa.Column("edited", ARRAY(sa.BigInteger)),
    )
    # Compressing them would take longer than reading them.
    for column in ("data", "arrivals", "steps", "record_ids", "edited"):
        op.execute(f"ALTER TABLE parts ALTER {column} SET STORAGE EXTERNAL")
    op.execute("ALTER TABLE uploads ALTER data SET STORAGE EXTERNAL")
