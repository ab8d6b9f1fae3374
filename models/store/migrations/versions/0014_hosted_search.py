"""The searches that a provider made for a call."""

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    pass
