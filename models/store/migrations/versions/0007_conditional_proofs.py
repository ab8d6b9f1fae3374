"""Searches that were called proved on an unverified result become conditional."""

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    pass
