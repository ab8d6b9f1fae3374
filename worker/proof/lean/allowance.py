"""What the prover may spend on one hole, in replies and in dollars."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from models import bounds
from models.jobs import Call, Finished
from models.spec import ModelSpec

# Why a call was not made. These are stored, as a result's `failure`.
NO_REPLIES = "it has had as many replies as it may"
NO_MONEY = "--budget-each cannot pay for its next call"
HAD_ITS_TURN = "it has had its share of the budget for now"


def dearest(model: ModelSpec, size: bounds.CallSize) -> Decimal:
    """What a call may cost at any of the model's prices. A planner has no clock."""
    return max(bounds.reservation(model, period.since, size) for period in model.tariff.periods)


def spent(ended: Sequence[Finished]) -> Decimal:
    return sum((each.usd for each in ended), Decimal(0))


@dataclass(frozen=True)
class Allowance:
    replies: int | None = None
    cap: Decimal | None = None  # No call starts that could pass it.
    share: Decimal | None = None  # No call starts once it is reached, until the other holes have had theirs.
    models: Mapping[str, ModelSpec] = field(default_factory=dict)

    def refusal(self, ended: Sequence[Finished], wanted: Sequence[Call]) -> str | None:
        """Why these calls may not all follow those that have ended."""
        if self.replies is not None and len(ended) + len(wanted) > self.replies:
            return NO_REPLIES
        at_most = (dearest(self.models[each.model], bounds.CallSize.of(each.request)) for each in wanted)
        if self.cap is not None and sum(at_most, spent(ended)) > self.cap:
            return NO_MONEY
        return HAD_ITS_TURN if self.share is not None and spent(ended) >= self.share else None
