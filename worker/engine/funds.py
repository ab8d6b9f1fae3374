"""Why a run cannot pay for its next job, in words."""

from dataclasses import dataclass
from decimal import Decimal

from models.billing.money import MAX_BUDGET, UNBOUNDED, dollars, from_pico, to_pico
from models.billing.terms import kept_back
from models.bounds import why_open_ended
from models.spec import ModelSpec
from models.store import ledger
from models.store.database import Tx
from models.store.rows import JobRow, RunRow
from worker.planning.contract import LOST_MONEY, NO_BOUND, SHORT_OF_MONEY

LOST_DIVISOR = 4  # With a quarter of its cap unsettled, a run is short because calls failed.
BEYOND_ANY_CAP = to_pico(MAX_BUDGET) + 1  # Stands in SQL for the reservation of a call that has no bound.


@dataclass(frozen=True)
class Shortfall:
    """A job that a cap cannot pay for."""

    job: JobRow
    reason: str
    missing: int | None = None  # Picodollars, if it is the run's own cap that is short.
    unbounded: bool = False  # Only a soft cap can start it, so even a run that would wind down pauses.


def to_reserve(usd: Decimal) -> int:
    return BEYOND_ANY_CAP if usd == UNBOUNDED else to_pico(usd)


def _release(run: RunRow) -> str:
    return (
        f"Once you have seen what the unsettled calls were billed, `producer resume {run.id} "
        "--release-unsettled USD` frees the rest; or raise --budget."
    )


def over_budget(run: RunRow, job: JobRow, model: ModelSpec | None, cost: int, left: int) -> Shortfall:
    why = why_open_ended(model) if model and model.open_ended and not model.soft_cap else ""
    soft = f"`producer resume {run.id} --soft-cap` starts such calls, which may then pass the cap."
    if cost >= BEYOND_ANY_CAP:
        return Shortfall(job, f"{NO_BOUND} of a {job.role} call. {why} {soft}", unbounded=True)
    price, cap, short = (dollars(from_pico(pico)) for pico in (cost, run.budget, cost - left))
    kept = 0 if job.from_reserve else kept_back(run.budget, run.reserve)
    uses = {"spent": run.spent, "unsettled": run.held, "kept for the write-up": kept}
    used = (
        ", ".join(f"{dollars(from_pico(pico))} {use}" for use, pico in uses.items() if pico) or "none spent"
    )
    need = f"the next {job.role} call may cost {price}"
    reason = f"{SHORT_OF_MONEY} is {short} short: {need}, and the cap is {cap} ({used})."
    if cost - left <= run.held:
        reason += f" {_release(run)}"
    if why:
        reason += f" {why} Resume with a larger --budget; or {soft}"
    return Shortfall(job, reason, cost - left)


def lost_to_failures(tx: Tx, run: RunRow, shortfall: Shortfall) -> str | None:
    """The reason to pause, if failed calls and not the run's own work have used up its cap."""
    if shortfall.missing is None or run.held < max(shortfall.missing, run.budget // LOST_DIVISOR):
        return None
    held, cap = (dollars(from_pico(pico)) for pico in (run.held, run.budget))
    cause = ledger.unsettled_cause(tx, run.id).strip().rstrip(".")[:200]
    return f"{LOST_MONEY} {held} of the {cap} cap unsettled: {cause}. {_release(run)}"
