"""The fleet's pace and cache for the literature services."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "literature_services",
        sa.Column("name", sa.String(), primary_key=True),
        sa.Column("pace", sa.Float(), nullable=False),
        sa.Column("next_at", sa.Float(), nullable=False),
        sa.Column("holder", sa.String()),
        sa.Column("strikes", sa.Integer(), nullable=False),
        sa.Column("down", sa.String()),
    )
    op.create_table(
        "literature_cache",
        sa.Column("key", sa.String(), primary_key=True),
        sa.Column("run_id", sa.String(), nullable=False, index=True),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("stored_at", sa.Float(), nullable=False),
        sa.Column("expires_at", sa.Float(), nullable=False, index=True),
        sa.Column("body", sa.LargeBinary(), nullable=False),
    )
