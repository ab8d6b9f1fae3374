"""A parent for each problem of a list."""

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    pass
