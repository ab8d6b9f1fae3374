"""The schema. Times are seconds since the epoch on the database's clock; money is in picodollars.

JSON is stored as text, so that both databases keep it byte for byte.
"""

from sqlalchemy import BigInteger, Index, String, UniqueConstraint, text
from sqlmodel import Field, SQLModel

from models.jobs import JobState

_ENDED_ODDLY = text("finish <> 'stop' OR (finish = 'stop' AND NOT answered)")
_SUBMITTED = text("submission IS NOT NULL")


class FleetRow(SQLModel, table=True):
    """The only row: this database's identity, and the dispatcher's lease."""

    __tablename__ = "fleet"

    id: str = Field(primary_key=True)
    dispatcher: str | None
    dispatched_at: float
    reap_after: float


class WorkerRow(SQLModel, table=True):
    """A worker, as its last heartbeat described it."""

    __tablename__ = "workers"

    id: str = Field(primary_key=True)
    stack: str | None  # The embedded stack it belongs to.
    slots: int  # Zero once it is stopping.
    abilities: str  # JSON: the needs of active runs that it can meet.
    receiving: str  # JSON: characters so far, by job id.
    seen_at: float
    lease_until: float
    missed_at: float  # When a job last failed to reach it.
    slots_reason: str | None  # Why it has fewer slots than it was started with.
    broker_error: str | None  # Why the last job id that it published did not go out.
    set_aside: str | None  # JSON: the `fleet.SetAside`s that keep jobs from it.


class RunRow(SQLModel, table=True):
    """A run: its state, its terms and its money."""

    __tablename__ = "runs"
    __table_args__ = (Index("runs_by_parent", "parent", "state", "id"),)

    id: str = Field(primary_key=True)
    parent: str | None = Field(foreign_key="runs.id")  # The list that it is a member of.
    kind: str
    title: str
    state: str = Field(index=True)  # running, paused, done, failed or cancelled.
    outcome: str | None
    reason: str | None  # Why it is not running.
    simulated: bool
    stack: str | None  # The embedded stack that serves it; None on a fleet.
    detached: bool
    revision: int  # Counts changes of the spec, which workers cache.
    budget: int = Field(sa_type=BigInteger)
    reserve: int = Field(sa_type=BigInteger)
    daily_budget: int | None = Field(sa_type=BigInteger)
    spent: int = Field(sa_type=BigInteger)
    held: int = Field(sa_type=BigInteger)  # The worst case of calls in flight or unsettled.
    concurrency: int
    off_peak: bool
    winds_down: bool
    created_at: float
    stopped_at: float | None
    deleted_at: float | None  # Since then it has only its ledger rows.


class RunDocumentRow(SQLModel, table=True):
    """A run's bulk, apart from the counters that every call updates."""

    __tablename__ = "run_documents"

    run_id: str = Field(primary_key=True, foreign_key="runs.id")
    name: str = Field(primary_key=True)  # spec, material, result, items/SOURCE/PAGE, or a cached summary.
    body: str


class TextRow(SQLModel, table=True):
    """A piece of text that several of a run's jobs may share. A list holds those of its members."""

    __tablename__ = "texts"

    run_id: str = Field(primary_key=True, foreign_key="runs.id")
    hash: str = Field(primary_key=True)
    body: str


class LaneRow(SQLModel, table=True):
    """A strand of a run that is planned apart from the others, such as one item of a sweep."""

    __tablename__ = "lanes"
    __table_args__ = (UniqueConstraint("run_id", "key"), Index("lanes_by_state", "run_id", "is_open", "id"))

    id: int = Field(primary_key=True)
    run_id: str = Field(foreign_key="runs.id")
    key: str
    is_open: bool
    stamp: str
    result: str | None
    brief: str


class JobRow(SQLModel, table=True):
    """One call, tool run or review in a lane."""

    __tablename__ = "jobs"
    __table_args__ = (
        UniqueConstraint("lane_id", "key"),
        Index("jobs_by_state", "state", "run_id", "channel", "lane_id", "id"),
    )

    id: int = Field(primary_key=True)
    run_id: str = Field(foreign_key="runs.id")
    lane_id: int = Field(foreign_key="lanes.id")
    key: str
    state: JobState = Field(sa_type=String)
    role: str
    route: str | None
    arm: str | None
    round: int | None
    channel: str
    gate: str | None  # The key of its model's throttle.
    worst: int = Field(sa_type=BigInteger)
    from_reserve: bool
    probe: bool | None  # Its latest turn was given to a probe, in place of its own request.
    attempt: int  # The number of the latest claim, which fences its finish.
    paid_attempt: int | None  # The call whose reply is stored, or can be collected from the provider.
    failures: int  # Calls that went wrong and may have been billed.
    refusals: int  # Calls that were turned away for free.
    crashes: int  # Leases lost.
    not_before: float
    worker: str | None
    lease_until: float | None
    error: str | None
    ending: str | None  # JSON of `Finished`.
    payload: str  # JSON of `Call` or `ToolRun`, as `texts.pack` leaves it.


class CallRow(SQLModel, table=True):
    """The ledger: one row per attempt, written before the request is sent."""

    __tablename__ = "calls"
    __table_args__ = (
        Index("calls_by_run", "run_id", "job_id", "attempt"),
        Index("calls_ended_oddly", "run_id", sqlite_where=_ENDED_ODDLY, postgresql_where=_ENDED_ODDLY),
        Index(
            "calls_submitted", "submission", "job_id", sqlite_where=_SUBMITTED, postgresql_where=_SUBMITTED
        ),
    )

    job_id: int = Field(primary_key=True, foreign_key="jobs.id")
    attempt: int = Field(primary_key=True)
    run_id: str = Field(foreign_key="runs.id")
    state: str  # open, settled, unsettled, or refused: turned away at no cost.
    role: str
    route: str | None
    arm: str | None
    model: str  # The alias.
    model_asked: str
    model_returned: str | None
    effort: str
    max_tokens: int
    hit: int = Field(sa_type=BigInteger)
    miss: int = Field(sa_type=BigInteger)
    cache_write: int = Field(sa_type=BigInteger)
    output: int = Field(sa_type=BigInteger)
    reasoning: int = Field(sa_type=BigInteger)
    searches: int = Field(sa_type=BigInteger)
    search_fees: int = Field(sa_type=BigInteger)  # A part of `cost`.
    cost: int = Field(sa_type=BigInteger)
    at_most: int = Field(sa_type=BigInteger)  # What it may cost beyond `cost`; zero once that is known.
    # Under a soft cap, what it may cost even beyond `at_most`; None if nothing bounds it.
    unreserved: int | None = Field(sa_type=BigInteger)
    released: int | None = Field(sa_type=BigInteger)  # What the user has taken off `at_most`.
    estimated: bool
    simulated: bool
    thought_unasked: bool
    answered: bool  # It gave some text besides its reasoning.
    finish: str | None
    finish_raw: str | None
    error: str | None
    worker: str
    day: str  # The UTC date of `started_at`.
    started_at: float
    ended_at: float | None
    handle: str | None  # The provider's id for a reply that can be collected later.
    delivery: str  # As asked for; once it is booked, as billed.
    submission: str | None  # The one that is to bring its reply.
    price: str | None  # JSON of `AppliedPrice`.
    raw_usage: str | None


class SubmissionRow(SQLModel, table=True):
    """A batch or a background response, until all its calls are booked."""

    __tablename__ = "submissions"
    __table_args__ = (
        Index("submissions_due", "delivery", "worker", "due_at"),
        Index("submissions_by_run", "run_id", "model", "worker"),
    )

    id: str = Field(primary_key=True)
    run_id: str = Field(foreign_key="runs.id")
    channel: str  # The model's alias.
    gate: str
    model: str  # The run's document that holds the model as it was.
    delivery: str
    stage: str
    size: int  # Requests.
    worker: str | None  # Who looks after it.
    since: float
    due_at: float  # When it is next looked at.
    handle: str | None  # The provider's id.
    failures: int  # Steps in a row that went wrong.
    error: str | None
    last_try: bool  # `producer retry` has allowed it to be given up.
    failing_since: float | None  # When the first of `failures` was.
    upload: str | None  # The path of a batch's file of requests.


class RemoteFileRow(SQLModel, table=True):
    """A stored response, batch or file that has served its purpose, until it is deleted at the provider."""

    __tablename__ = "remote_files"

    run_id: str = Field(primary_key=True, foreign_key="runs.id")
    model: str = Field(primary_key=True)  # As in `SubmissionRow`.
    path: str = Field(primary_key=True)
    since: float
    due_at: float
    failures: int


class ReplyRow(SQLModel, table=True):
    __tablename__ = "replies"

    job_id: int = Field(primary_key=True, foreign_key="jobs.id")
    attempt: int = Field(primary_key=True)
    body: str  # JSON of `Reply`; for a failed call, what had arrived.
    complete: bool


class DayRow(SQLModel, table=True):
    """Spent plus held over all runs, so that the daily cap needs no sum."""

    __tablename__ = "days"

    day: str = Field(primary_key=True)
    committed: int = Field(sa_type=BigInteger)


class ThrottleRow(SQLModel, table=True):
    """The fleet's pace towards one model at one endpoint."""

    __tablename__ = "gates"

    name: str = Field(primary_key=True)
    next_at: float  # When its rate limit next lets a call start.
    strikes: int  # Back-offs since the last good reply.
    struck_at: float
    closed_until: float
    allowed: float | None  # Calls at once while it recovers.
    failures: int  # Calls in a row that broke and may be billed.
    outages: int  # How many began since the last good reply.
    outage: str | None  # The latest error, while only probes may start.
