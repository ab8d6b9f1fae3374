"""A table for the text that jobs share, and a mark on deleted runs."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("runs", sa.Column("deleted_at", sa.Float()))
    op.create_table(
        "texts",
        sa.Column("run_id", sa.String(), sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("hash", sa.String(), primary_key=True),
        sa.Column("body", sa.String(), nullable=False),
    )
