"""The planner of a list. It has no lanes, and its one review waits until no member is running."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Protocol, cast

from models.exchange import Reply
from models.frozen import Frozen, Json
from models.jobs import Call, Finished
from models.plural import counted
from models.spec import RunSpec
from worker.planning.contract import SHORT_OF_EACH, SHORT_OF_MONEY, Closed, Conclusion, Lane, Progress


class ListParams(Frozen):
    budget_each: Decimal | None = None


class Member(Protocol):
    title: str
    state: str
    reason: str | None


class ListProgress(Protocol):
    def members(self) -> list[Member]: ...


class ListPlanner:
    def __init__(self, spec: RunSpec) -> None:
        self._params = ListParams.model_validate(spec.params)

    def review(self, progress: Progress) -> Conclusion:
        members = cast(ListProgress, progress).members()
        paused = [member for member in members if member.state == "paused"]
        short = [member for member in paused if (member.reason or "").startswith(SHORT_OF_MONEY)]
        others = [member for member in paused if member not in short]
        if others or (short and self._params.budget_each is None):
            return Conclusion("paused", reason=_reason((others or short)[0], len(paused)))
        if short:
            return Conclusion(
                "paused",
                reason=f"{SHORT_OF_EACH} for the next call of {counted(len(short), 'problem')}. "
                "To go on with those: `producer resume --budget-each USD`.",
            )
        if failed := [member for member in members if member.state == "failed"]:
            return Conclusion("failed", reason=_reason(failed[0], len(failed)))
        return Conclusion()

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Closed:
        raise TypeError("a list has no lanes")

    def digest(self, call: Call, reply: Reply) -> Json:
        raise TypeError("a list makes no calls")


def _reason(first: Member, among: int) -> str:
    return f"{first.reason} (That is {first.title}{f', the first of {among:,}' if among > 1 else ''}.)"


PLANNER = ListPlanner
