"""The size of the roles' prompts, and what `--dry-run` says that their calls will cost."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from statistics import mean

from models import bounds
from models.billing.money import dollars
from models.errors import UserError
from models.exchange import FRAMING_TOKENS, Usage
from models.spec import ModelSpec
from producer.kinds.contract import Estimate, dearest_by_model
from worker.proof.roles.cast import BYTES_PER_TOKEN, SEARCHERS, Cast, Role, RoleSettings
from worker.proof.roles.prompting import numbered

Calls = Mapping[Role, tuple[int, int]]

INSTRUCTION_BYTES = 9_000  # The longest of our own prompts, with room for a short proof.
WORKING_BYTES = 40_000  # Instructions and a long proof, which a prompt holds beside the user's own text.
# The share of its output cap that a reply is taken to use. These are assumptions, and the estimate says so.
LOW_USE, HIGH_USE = 0.1, 0.5
ASSUMED = (
    f"Low: the fewest calls, each using {LOW_USE:.0%} of its output cap, off-peak. "
    f"High: the most calls, each using {HIGH_USE:.0%}, at peak price. Follow-ups come on top."
)


def fitting_bytes(cast: Cast, problem: str, proof: str, name: str) -> int:
    """The size of both in a prompt. Neither may be cut, so a model that lacks the room is refused."""
    size = len((problem + numbered(proof)).encode())
    for part in (part for parts in cast.parts.values() for part in parts):
        if size + INSTRUCTION_BYTES > part.room:
            raise UserError(
                f"{name} and its problem do not fit {part.model} ({part.context:,} tokens). "
                "Shorten them, lower --max-tokens, or choose a model with a longer context."
            )
    return size


def _largest(part: RoleSettings, prompt_bytes: int, *, tools: bool = False) -> bounds.CallSize:
    read = min(prompt_bytes + WORKING_BYTES, part.room) + FRAMING_TOKENS
    return bounds.CallSize(read, part.max_tokens, part.effort, tools, part.searches)


def reservation(parts: Sequence[RoleSettings], models: Mapping[str, ModelSpec], prompt_bytes: int) -> Decimal:
    """What to keep back for the dearest of these calls. One without a bound starts only under a soft cap."""

    def kept(part: RoleSettings) -> Decimal:
        call = models[part.model], datetime.now(UTC), _largest(part, prompt_bytes)
        return usd if (usd := bounds.reservation(*call)).is_finite() else bounds.within_max_tokens(*call)

    return max(map(kept, parts))


def reserved(
    models: Mapping[str, ModelSpec],
    role: Role,
    part: RoleSettings,
    prompt_bytes: int,
    picture_tokens: int = 0,
) -> tuple[str, Decimal]:
    """A role's model, and the most that one of its calls reserves."""
    size = _largest(part, prompt_bytes, tools=role is Role.DEEP_EXPLORER)
    size = size._replace(input_tokens=size.input_tokens + picture_tokens)
    return part.model, bounds.reservation(models[part.model], datetime.now(UTC), size)


def _searching(part: RoleSettings, model: ModelSpec, use: float) -> Decimal:
    """What a call's hosted searches add, if it makes this share of them."""
    searches, period = math.ceil(part.searches * use), model.tariff.period(datetime.now(UTC))
    return period.fees(searches) + period.rates.cost(Usage(miss=searches * bounds.TOKENS_PER_SEARCH))


def _notes(cast: Cast, models: Mapping[str, ModelSpec]) -> Iterator[str]:
    """Who has hosted search or pro mode, and what that adds."""
    seats = dict.fromkeys((role, part) for role, parts in cast.parts.items() for part in parts)
    searching = any(part.searches for _, part in seats)
    for role, part in seats:
        if part.searches:
            model = models[part.model]
            fee = dollars(model.tariff.period(datetime.now(UTC)).fees(1))
            low, high = (dollars(round(_searching(part, model, use), 2)) for use in (LOW_USE, HIGH_USE))
            yield (
                f"Hosted search: {role} on {part.model}, up to {part.searches} a call, each at {fee} and "
                f"about {bounds.TOKENS_PER_SEARCH:,} tokens of input. "
                f"The estimate has {low} to {high} a call for it."
            )
        elif searching and role in (*SEARCHERS, Role.DEEP_EXPLORER):
            why = "has a shell" if role is Role.DEEP_EXPLORER else "is set up without it"
            yield f"No hosted search: {role} on {part.model}, which {why}."
    for model in models.values():
        if model.pro:
            yield f"{model.alias} is assumed to take {bounds.PRO_WORK} times the tokens of standard mode."


def estimate(
    cast: Cast,
    models: Mapping[str, ModelSpec],
    calls: Calls,
    prompt_bytes: int,
    notes: Sequence[str] = (),
    *,
    lanes: int = 1,
) -> Estimate:
    """What the calls may cost. `calls` has the fewest and most by role, which `lanes` share side by side.

    `prompt_bytes` is the size of the user's own text.
    """

    def cost(part: RoleSettings, use: float, *, peak: bool) -> Decimal:
        read = min(prompt_bytes + int(WORKING_BYTES * use), part.room) // BYTES_PER_TOKEN
        model = models[part.model]
        rates = model.tariff.period(datetime.now(UTC)).rates_for(read, peak=peak)
        usd = rates.cost(Usage(miss=read, output=int(part.max_tokens * use))) + _searching(part, model, use)
        return usd * (bounds.PRO_WORK if model.pro else 1)

    def total(end: int, use: float) -> Decimal:
        costs = (
            number[end] * mean(cost(part, use, peak=bool(end)) for part in cast.parts[role])
            for role, number in calls.items()
        )
        return round(sum(costs, Decimal(0)), 4)

    return Estimate(
        calls={role.value: number for role, number in calls.items()},
        usd=(total(0, LOW_USE), total(1, HIGH_USE)),
        reservations=dearest_by_model(
            reserved(models, role, part, prompt_bytes) for role in calls for part in cast.parts[role]
        ),
        notes=(ASSUMED, *_notes(cast, models), *notes),
        waves=(
            sum(low > 0 for low, _ in calls.values()),
            sum(-(-high // max(1, lanes)) for _, high in calls.values()),
        ),
    )
