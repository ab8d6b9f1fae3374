"""The contract between the engine and a planner.

A run is a set of *lanes*: one route's round, one audit panel, one sweep item. A lane is a small set of
jobs. Lanes advance on their own; when none is open, a review job asks the planner what comes next.

`review` and `advance` are pure and may be called any number of times, on any machine. Keys make that
harmless: a lane or job whose key exists is never created again.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, Protocol, runtime_checkable

from models.exchange import Reply
from models.frozen import Json
from models.jobs import Call, Finished, ToolRun

# The failure of a job that the cap could not pay for, in a run that winds down instead of pausing.
UNAFFORDABLE = "the budget could not pay for it"
# How the reason of a paused run begins, where a plain resume would not help. Such reasons are stored.
SHORT_OF_MONEY = "The budget"
SHORT_OF_EACH = "--budget-each cannot pay"
LOST_MONEY = "An outage or fault left"
NO_BOUND = "Nothing bounds the cost"
APPROVE = "`producer resume --approve`"  # It stands in the reason of a run that awaits its user's approval.


@dataclass(frozen=True)
class Lane:
    """A few jobs that advance on their own. A new `stamp` reopens it with the new brief and its old jobs."""

    key: str
    brief: Json
    stamp: str = ""
    weight: int = 0  # About the bytes of its first jobs, where those are many. It keeps transactions short.


@dataclass(frozen=True)
class Closed:
    """A lane's end. Return it only when none of the lane's jobs is unfinished."""

    result: Json


@dataclass(frozen=True)
class Conclusion:
    """A run's end, or with `paused` a stop until the user resumes it."""

    state: Literal["done", "failed", "paused"] = "done"
    outcome: str | None = None
    reason: str | None = None
    result: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Amendment:
    """New `params` for the run's spec, with what its lanes have found and all later ones need."""

    params: Json


class Progress(Protocol):
    """What a review may read. Each method is a query, so ask only for what is needed."""

    @property
    def spent(self) -> Decimal: ...

    @property
    def funds(self) -> Decimal:
        """What ordinary calls may still spend: the cap less spent, unsettled and reserve."""

    def item(self, source: str, at: int) -> Json:
        """One of a list that the run stores, such as a sweep's problems. Quickest when read in order."""

    def stamps(self, keys: Collection[str] | None = None) -> dict[str, str]:
        """The stamp of each of these lanes that exists, or of every lane, by key."""

    def results(self, keys: Collection[str] | None = None) -> dict[str, Json]:
        """The result of each of these lanes that is closed, or of every closed lane, oldest first."""


class Planner(Protocol):
    """The method of one kind of run. Built from a `RunSpec`, and again when a resume changes that."""

    def review(self, progress: Progress) -> Iterable[Lane] | Amendment | Conclusion:
        """The lanes to open next, or the run's end. An amendment is followed by another review.

        Lanes are written in batches, and after a pause or a crash between two batches the next
        review must name the rest again. Only after such a crash is it called while a lane is open.
        """

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Sequence[Call | ToolRun] | Closed:
        """Every job that the lane is waiting for, whether or not it was asked for before.

        Runs inside the transaction that finishes a job, so it must be quick.
        """

    def digest(self, call: Call, reply: Reply) -> Json:
        """What `advance` needs of a stored reply. Runs outside any transaction, and may be slow."""


@runtime_checkable
class Checking(Protocol):
    """A planner whose jobs can end without the finding that they were run for."""

    def unfinished_checks(self, lane: Lane, done: Mapping[str, Finished]) -> Collection[str]:
        """The keys of those jobs. `producer retry` marks them `superseded`, and reopens the lane."""
