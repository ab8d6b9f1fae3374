"""Sets a stopped run going again, perhaps with another spec."""

from decimal import Decimal

from models.billing.terms import Terms
from models.errors import UserError
from models.spec import Kind, RunSpec
from models.store import documents, lanes, ledger, queue, runs, soft_cap, submissions
from models.store.database import Database
from models.store.documents import Items
from models.store.rows import RunRow
from worker.engine.advance import advance_lanes
from worker.engine.plans import Plans
from worker.engine.recheck import reopen_unfinished_checks
from worker.engine.reviews import LANES_PER_TRANSACTION
from worker.planning.contract import UNAFFORDABLE


def check_resumable(run: RunRow) -> None:
    if run.state == runs.RunState.CANCELLED:
        raise UserError(f"Run {run.id} was cancelled, which is final. Submit it again for a new run.")


def restart(
    database: Database,
    run_id: str,
    terms: Terms,
    spec: RunSpec,
    items: Items | None = None,
    *,
    retry_failed: bool = False,
    give_up_lost: bool = False,
    unsettled_usd: Decimal | None = None,
) -> None:
    """Sets a run going again. It is held until its jobs are replanned, so none goes to a replaced model."""
    plans = Plans()
    with database.write() as tx:
        run = runs.get(tx, run_id)
        check_resumable(run)
        runs.hold(tx, run_id)
        before = runs.spec(tx, run_id)
        if unsettled_usd is not None:
            ledger.release(
                tx, run_id, unsettled_usd, [m.alias for m in before.models.values() if m.simulated]
            )
        submissions.empty_read_channel(tx, run_id)
        if run.kind != Kind.LIST:  # It would undo what a retry of one member has just allowed.
            submissions.hurry(tx, run_id, last_try=give_up_lost)
        busy = queue.busy_channels(tx, run_id)
        still_needed = {alias: model for alias, model in before.models.items() if alias in busy}
        runs.revise(tx, run_id, spec.model_copy(update={"models": still_needed | spec.models}))
        open_ended = [model for model in spec.models.values() if model.open_ended]
        for model in open_ended:
            soft_cap.start_slowly(tx, run_id, model.alias)
        documents.store_items(tx, run_id, items or {})
        if retry_failed:
            reopen_unfinished_checks(tx, plans.of(tx, runs.get(tx, run_id)).planner, run_id)
        was = Terms.of(run)
        softened = spec.soft_cap and not before.soft_cap
        richer = terms.budget > was.budget or unsettled_usd is not None or softened
        if retry_failed or richer or terms.daily_budget != was.daily_budget:
            lanes.revive_failed(tx, run_id, None if retry_failed else UNAFFORDABLE)
        # A hold left by a resume that died half-way means that some jobs may still follow an older spec.
        unchanged = spec == before and run.reason != runs.HELD and not retry_failed
        # What an open-ended call reserves depends on the cap's kind, and on the release that planned it.
        stale = lanes.open_ids(tx, run_id, idle_only=unchanged and not open_ended)
    for start in range(0, len(stale), LANES_PER_TRANSACTION):
        with database.write() as tx:
            advance_lanes(tx, plans, stale[start : start + LANES_PER_TRANSACTION], replan=True)
    with database.write() as tx:
        runs.restart(tx, run_id, terms)
        # A planner's error could not stop a run that was already held, so it is met again here.
        advance_lanes(tx, plans, lanes.open_ids(tx, run_id, idle_only=True))
        lanes.request_review(tx, run_id)
