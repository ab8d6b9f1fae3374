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
# Anthropic pauses a turn after this many rounds of searches, and counts those that it has turned down.
SERVER_ROUNDS = 10
# Assumptions, for estimates and for what a call reserves under a soft cap: the input that one search adds,
# and how many times the tokens of a standard call one in pro mode takes.
TOKENS_PER_SEARCH, PRO_WORK = 12_000, 4


class CallSize(NamedTuple):
    """What a call's cost depends on."""

    input_tokens: int  # At most.
    max_tokens: int
    effort: str
    tools: bool = False
    searches: int = 0

    @classmethod
    def of(cls, request: Request) -> "CallSize":
        return cls(
            request.max_input_tokens(), request.max_tokens, request.effort, request.tools, request.searches
        )


def within_max_tokens(
    model: ModelSpec, moment: datetime, size: CallSize, delivery: Delivery = Delivery.STANDARD
) -> Decimal:
    """The most that a call can cost if it is one request, with no more output than `max_tokens`.

    For what its searches read, and for pro mode, this holds only an allowance.
    """
    added = (AGENT_INSTRUCTION_TOKENS if model.program else 0) + size.searches * TOKENS_PER_SEARCH
    tokens = model.tariff.worst_case(moment, size.input_tokens + added, size.max_tokens, delivery)
    return (tokens + model.tariff.period(moment).fees(size.searches)) * (PRO_WORK if model.pro else 1)


def worst_case(
    model: ModelSpec, moment: datetime, size: CallSize, delivery: Delivery = Delivery.STANDARD
) -> Decimal:
    """The most that a call can cost, which may be `UNBOUNDED`."""
    if model.tariff.free or model.keeps_to_max_tokens(size.effort, tools=size.tools, searches=size.searches):
        return within_max_tokens(model, moment, size, delivery)
    # A program makes as many requests as it likes, and does not count those that break.
    if model.program or model.pro:
        return UNBOUNDED
    kept = model.keeps_to_max_tokens(size.effort, tools=size.tools)
    output = size.max_tokens if kept else max(size.max_tokens, model.context)
    worst = model.tariff.worst_case(moment, size.input_tokens, output, delivery)
    if size.searches:  # After each search the model reads its context again, which pages may have filled.
        again = model.tariff.worst_case(moment, model.context, output, delivery)
        period = model.tariff.period(moment)
        # Admission takes a batch's discount off the whole sum, and fees get none.
        fees = period.fees(size.searches) / min(Decimal(1), period.share(Delivery.BATCH))
        worst += max(size.searches, SERVER_ROUNDS) * again + round(fees, 6)
    return worst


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
    if model.pro:
        return f"{model.alias} works in pro mode, which bills all its work and states no limit to it."
    if model.web:
        return f"{model.alias} searches the web, and only its context limits the input that each search adds."
    if model.limited_by_max_tokens == "answer":
        return f"{model.alias}'s thinking is billed, and only its context limits it."
    return f"The server of {model.alias} does not keep to max_tokens, so only the context limits a reply."
