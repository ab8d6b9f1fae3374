"""Background responses that waited without a submission."""

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    pass
