"""Whether a run's cap can cover the worst case of calls that `max_tokens` does not bound."""

from decimal import ROUND_CEILING, Decimal

from models.billing.money import UNBOUNDED, dollars
from models.billing.terms import RESERVE_DIVISOR, Terms
from models.bounds import why_open_ended
from models.spec import ModelSpec
from producer.kinds.contract import Draft

CENT = Decimal("0.01")
SOFT_CAP = "--soft-cap, which starts such calls a few at a time, and may pass the cap"


def _least_cap(worst: Decimal, reserve: Decimal) -> Decimal:
    """The smallest cap that has room for the call, beside what is kept back for the write-up."""
    return (worst + min(reserve, worst / (RESERVE_DIVISOR - 1))).quantize(CENT, ROUND_CEILING)


def _refusal(model: ModelSpec, worst: Decimal, reserve: Decimal, caps: dict[str, Decimal]) -> str | None:
    if worst == UNBOUNDED:
        return f"{why_open_ended(model)} Nothing bounds what a call costs, so it needs {SOFT_CAP}."
    least = _least_cap(worst, reserve)
    if not (short := [flag for flag, cap in caps.items() if cap < least]):
        return None
    larger = " and ".join(f"{flag} {least}" for flag in short)
    return (
        f"{why_open_ended(model)} One call can cost {dollars(worst)}, and the cap of "
        f"{dollars(caps[short[0]])} cannot cover that. Give {larger}, plus what the run is to spend; "
        f"or give {SOFT_CAP}."
    )


def refusal(draft: Draft, terms: Terms, budget_each: Decimal | None) -> str | None:
    """Why the run may not start under its caps, and what would start it."""
    given = {"--budget": terms.budget, "--budget-each": budget_each, "--daily-budget": terms.daily_budget}
    caps = {flag: cap for flag, cap in given.items() if cap is not None}
    reserve = max(each.reserve for each in (draft, *draft.members))
    for alias, worst in sorted(draft.estimate.reservations.items(), key=lambda pair: pair[1], reverse=True):
        model = draft.spec.models[alias]
        if model.open_ended and not model.soft_cap and (why := _refusal(model, worst, reserve, caps)):
            return why
    return None
