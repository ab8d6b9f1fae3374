"""The most that a call can cost, and what it reserves."""

from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from models.billing.money import UNBOUNDED
from models.delivery import Delivery
from models.exchange import Request
from models.spec import ModelSpec

# What an agent CLI adds to a prompt: about 11,000 tokens for Codex, and under 1,000 for Claude Code.
AGENT_INSTRUCTION_TOKENS = 16_000


class CallSize(NamedTuple):
    """What a call's cost depends on."""

    input_tokens: int  # At most.
    max_tokens: int
    effort: str
    tools: bool = False

    @classmethod
    def of(cls, request: Request) -> "CallSize":
        return cls(request.max_input_tokens(), request.max_tokens, request.effort, request.tools)


def within_max_tokens(
    model: ModelSpec, moment: datetime, size: CallSize, delivery: Delivery = Delivery.STANDARD
) -> Decimal:
    """The most that a call can cost if it is one request, with no more output than `max_tokens`."""
    added = AGENT_INSTRUCTION_TOKENS if model.program else 0
    return model.tariff.worst_case(moment, size.input_tokens + added, size.max_tokens, delivery)


def worst_case(
    model: ModelSpec, moment: datetime, size: CallSize, delivery: Delivery = Delivery.STANDARD
) -> Decimal:
    """The most that a call can cost, which may be `UNBOUNDED`."""
    if not model.open_ended or model.keeps_to_max_tokens(size.effort, tools=size.tools):
        return within_max_tokens(model, moment, size, delivery)
    if model.program:  # It makes as many requests as it likes, and does not count those that break.
        return UNBOUNDED
    return model.tariff.worst_case(moment, size.input_tokens, max(size.max_tokens, model.context), delivery)


def reservation(model: ModelSpec, moment: datetime, size: CallSize) -> Decimal:
    """What a call holds of the cap. Under a soft cap, admission may raise it."""
    return (within_max_tokens if model.soft_cap else worst_case)(model, moment, size)


def why_open_ended(model: ModelSpec) -> str:
    """What lets a call to an open-ended model cost more than its `max_tokens`, as a sentence."""
    if model.program:
        return (
            f"{model.alias} is billed by the token, and makes its own requests. (If it is on a subscription, "
            f"log in to {model.program} with that, or set `free = true` for the model.)"
        )
    if model.limited_by_max_tokens == "answer":
        return f"{model.alias}'s thinking is billed, and only its context limits it."
    return f"The server of {model.alias} does not keep to max_tokens, so only the context limits a reply."
