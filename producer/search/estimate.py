"""What `--dry-run` says that a search will cost."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from statistics import mean

from models.exchange import FRAMING_TOKENS, Usage
from models.spec import ModelSpec
from producer.workload import Estimate
from worker.proof.cast import BYTES_PER_TOKEN, Cast, Part, Role
from worker.proof.formalizer import max_calls
from worker.proof.params import SearchParams
from worker.proof.route import REVIEWS

Calls = Mapping[Role, tuple[int, int]]

WORKING_BYTES = 40_000  # Instructions and a long proof, which a prompt holds beside the user's own text.
AUTO_ROUNDS = 5  # What `--rounds auto` is priced at.
# The share of its output cap that a reply is taken to use. These are assumptions, and the estimate says so.
LOW_USE, HIGH_USE = 0.1, 0.5
ASSUMED = (
    f"Low: the fewest calls, each using {LOW_USE:.0%} of its output cap, off-peak. "
    f"High: the most calls, each using {HIGH_USE:.0%}, at peak price. Repairs of replies come on top."
)


def reservation(parts: Sequence[Part], models: Mapping[str, ModelSpec], prompt_bytes: int) -> Decimal:
    """The worst case of the dearest of these calls."""
    return max(
        models[part.model].tariff.worst_case(
            datetime.now(UTC), min(prompt_bytes + WORKING_BYTES, part.room) + FRAMING_TOKENS, part.max_tokens
        )
        for part in parts
    )


def estimate(
    cast: Cast, models: Mapping[str, ModelSpec], calls: Calls, prompt_bytes: int, notes: Sequence[str] = ()
) -> Estimate:
    """`calls` holds the fewest and the most by role; `prompt_bytes` is the size of the user's own text."""

    def cost(part: Part, use: float, *, peak: bool) -> Decimal:
        read = min(prompt_bytes + int(WORKING_BYTES * use), part.room) // BYTES_PER_TOKEN
        rates = models[part.model].tariff.period(datetime.now(UTC)).rates_for(read, peak=peak)
        return rates.cost(Usage(miss=read, output=int(part.max_tokens * use)))

    def total(end: int, use: float) -> Decimal:
        costs = (
            number[end] * mean(cost(part, use, peak=bool(end)) for part in cast.parts[role])
            for role, number in calls.items()
        )
        return round(sum(costs, Decimal(0)), 4)

    return Estimate(
        calls={role.value: number for role, number in calls.items()},
        usd=(total(0, LOW_USE), total(1, HIGH_USE)),
        dearest_call=reservation([part for role in calls for part in cast.parts[role]], models, prompt_bytes),
        notes=(ASSUMED, *notes),
    )


def search_calls(params: SearchParams) -> Calls:
    """From a proof in the first round, to every round used with one panel and one check a text in each."""
    seats, rounds, panel = params.explorers, params.rounds or AUTO_ROUNDS, params.final_auditors
    if params.baseline:
        calls = {Role.EXPLORER: (1, 1), Role.FINAL_AUDITOR: (panel, panel), Role.CHECKER: (0, panel)}
    else:
        deep = int(Role.DEEP_EXPLORER in params.cast.parts)
        carried = int(bool(params.inheritance and params.inheritance.lemmas))
        texts = (seats + carried, seats * rounds + carried)
        calls = {
            Role.STATEMENT: (1, 1),
            Role.EXPLORER: ((seats - deep) * 3, (seats - deep) * rounds * (2 + REVIEWS + params.experiments)),
            Role.DEEP_EXPLORER: (deep, deep * rounds * (1 + REVIEWS)),
            Role.HUNTER: (texts[0], texts[1] * (1 + params.experiments)),
            Role.AUDITOR: texts,
            Role.CHECKER: (0, texts[1] + rounds * panel),
            Role.FINAL_AUDITOR: (panel, rounds * panel),
            Role.MANAGER: (0, rounds),
            Role.WRITER: (0, 1),
        }
    if params.lean:
        calls[Role.FORMALIZER] = (0, max_calls(params.lean))
    return {role: number for role, number in calls.items() if number[1]}
