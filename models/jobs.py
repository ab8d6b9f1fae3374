"""What a job asks for and how it ended, as they are stored."""

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from operator import not_

from pydantic import Field

from models.exchange import Finish, Message, Request, Usage
from models.frozen import Frozen, Json

# A job's channel says who can do it: this one, a tool's name after TOOL_CHANNEL, or a model's alias.
REVIEW_CHANNEL = ":manager"
TOOL_CHANNEL = ":tool:"
READ_CHANNEL = ":read"  # For calls whose replies have been collected, in a run with patience.
REVIEW_LANE = ""  # Holds a run's review jobs, and is open while one of them is unfinished.
PROBE = "probe"  # The role of the small call that asks whether an outage is over.


class JobState(StrEnum):
    WAITING = "waiting"
    QUEUED = "queued"  # For one worker.
    RUNNING = "running"
    SUBMITTED = "submitted"  # With the provider, holding no slot and no thread.
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Job(Frozen):
    """One thing for a worker to do."""

    key: str  # Unique within its lane. Put a hash of the input in it when a verdict must bind to a text.
    role: str
    route: str | None = None
    arm: str | None = None
    round: int | None = None


class Call(Job):
    """One request to a model."""

    model: str  # An alias in the run's spec.
    request: Request
    note: Json = {}  # For the planner's own `digest`; never sent.
    from_reserve: bool = False  # May spend the part of the cap that other calls must leave.


class ToolRun(Job):
    """Free work on a worker, by a tool in `worker.tools`."""

    tool: str
    arguments: Json


class Finished(Frozen):
    """A job that will not run again. With a `failure` it has no value, and must never count as a pass."""

    failure: str | None = None
    value: Json = {}  # What `digest` or the tool returned.
    model: str | None = None  # The alias that answered, which a resume may since have replaced.
    served_model: str | None = None
    finish: Finish | None = None
    usage: Usage | None = None
    usd: Decimal = Field(
        default=Decimal(0), exclude_if=not_
    )  # What the reply cost, or else the most that it may.
    thought: bool = False
    seconds: float = 0
    superseded: bool = (
        False  # `producer retry` came after it: if it is a check that found nothing, ask again.
    )


@dataclass(frozen=True)
class JobSummary:
    id: int
    lane: str
    key: str
    role: str
    route: str | None
    arm: str | None
    round: int | None
    state: JobState


def probe_request(effort: str, max_tokens: int) -> Request:
    question = Message(role="user", content="Reply with the word OK.")
    return Request(messages=(question,), effort=effort, max_tokens=max_tokens)
