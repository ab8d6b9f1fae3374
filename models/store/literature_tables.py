"""The tables of the literature services. Times are as in `tables`."""

from sqlmodel import Field, SQLModel


class ServiceRow(SQLModel, table=True):
    """The fleet's pace towards one service."""

    __tablename__ = "literature_services"

    name: str = Field(primary_key=True)
    pace: float  # Seconds from the end of one request to the start of the next.
    next_at: float  # When the next may start. While one is under way, this lies past its deadline.
    holder: str | None  # Whose that is.
    strikes: int  # Failures in a row.
    down: str | None  # The last failure, if nobody is to wait for `next_at`.


class CachedRow(SQLModel, table=True):
    """What a service said."""

    __tablename__ = "literature_cache"

    key: str = Field(primary_key=True)  # A hash of the question.
    run_id: str = Field(index=True)  # The run that asked. All runs may read it, until that one is deleted.
    size: int
    stored_at: float
    expires_at: float = Field(index=True)
    body: bytes
