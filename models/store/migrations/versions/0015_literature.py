"""The fleet's pace and cache for the literature services."""

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    pass
