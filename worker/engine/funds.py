"""Why a run cannot pay for its next job, in words."""

from dataclasses import dataclass

from models.billing.money import dollars, from_pico
from models.billing.terms import kept_back
from models.store import ledger
from models.store.database import Tx
from models.store.rows import JobRow, RunRow
from worker.planning.contract import SHORT_OF_MONEY

LOST_DIVISOR = 4  # With a quarter of its cap unsettled, a run is short because calls failed.


@dataclass(frozen=True)
class Shortfall:
    """A job that a cap cannot pay for."""

    job: JobRow
    reason: str
    missing: int | None = None  # Picodollars, if it is the run's own cap that is short.


def _release(run: RunRow) -> str:
    return (
        f"Once you have seen what the unsettled calls were billed, `producer resume {run.id} "
        "--release-unsettled USD` frees the rest; or raise --budget."
    )


def over_budget(run: RunRow, job: JobRow, cost: int, left: int) -> Shortfall:
    price, cap, short = (dollars(from_pico(pico)) for pico in (cost, run.budget, cost - left))
    kept = 0 if job.from_reserve else kept_back(run.budget, run.reserve)
    uses = {"spent": run.spent, "unsettled": run.held, "kept for the write-up": kept}
    used = (
        ", ".join(f"{dollars(from_pico(pico))} {use}" for use, pico in uses.items() if pico) or "none spent"
    )
    need = f"the next {job.role} call may cost {price}"
    reason = f"{SHORT_OF_MONEY} is {short} short: {need}, and the cap is {cap} ({used})."
    return Shortfall(job, f"{reason} {_release(run)}" if cost - left <= run.held else reason, cost - left)


def lost_to_failures(tx: Tx, run: RunRow, shortfall: Shortfall) -> str | None:
    """The reason to pause, if failed calls and not the run's own work have used up its cap."""
    if shortfall.missing is None or run.held < max(shortfall.missing, run.budget // LOST_DIVISOR):
        return None
    held, cap = (dollars(from_pico(pico)) for pico in (run.held, run.budget))
    cause = ledger.unsettled_cause(tx, run.id).strip().rstrip(".")[:200]
    return f"An outage or fault left {held} of the {cap} cap unsettled: {cause}. {_release(run)}"
