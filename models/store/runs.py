"""Creating runs and changing their state."""

import json
import secrets
from collections.abc import Collection
from datetime import UTC, datetime
from enum import StrEnum

from pydantic import ValidationError

from models.billing.terms import Terms, kept_back
from models.errors import UserError
from models.jobs import REVIEW_CHANNEL
from models.spec import Kind, RunSpec
from models.store import documents, lanes, lists, submissions, texts
from models.store.database import Tx
from models.store.rows import RunRow

HELD = "A resume was begun and not completed."
WITH_ITS_LIST = "The whole list was stopped. `producer resume {}` goes on with all its problems."
UPGRADE = "Upgrade proofmill on every machine."


class TooNew(UserError):
    """The run's spec has parts that this release does not know."""


class RunState(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


def headroom(run: RunRow, *, from_reserve: bool = False) -> int:
    """The picodollars that a new call may reserve."""
    room = run.budget - run.spent - run.held
    return room if from_reserve else room - kept_back(run.budget, run.reserve)


def new_id(label: str = "") -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{label}{secrets.token_hex(2)}"


def create(
    tx: Tx,
    run_id: str,
    title: str,
    spec: RunSpec,
    terms: Terms,
    *,
    simulated: bool = False,
    parent: str | None = None,
) -> None:
    simulated = simulated or any(model.simulated for model in spec.models.values())
    insert(tx, run_id, title, spec, terms, simulated, parent)
    lanes.request_review(tx, run_id)


def insert(
    tx: Tx, run_id: str, title: str, spec: RunSpec, terms: Terms, simulated: bool, parent: str | None = None
) -> None:
    """Stores a run with no job."""
    tx.run(
        """INSERT INTO runs (id, parent, kind, title, state, simulated, detached, revision, budget, reserve,
                             daily_budget, spent, held, concurrency, off_peak, winds_down, stack, created_at)
           VALUES (:id, :parent, :kind, :title, 'running', :simulated, :detached, 0, :budget, :reserve,
                   :daily_budget, 0, 0, :concurrency, :off_peak, :winds_down, :stack, :now)""",
        id=run_id,
        parent=parent,
        kind=spec.kind.value,
        title=title,
        simulated=simulated,
        now=tx.now,
        **terms.columns(),
    )
    _store_spec(tx, run_id, spec, shared=parent is not None)


def _store_spec(tx: Tx, run_id: str, spec: RunSpec, *, shared: bool) -> None:
    """Stores a spec. A `shared` one goes into its list's texts, which keep common parts once."""
    value = spec.stored()
    documents.store_text(tx, run_id, "spec", texts.pack(tx, run_id, value) if shared else json.dumps(value))


def spec(tx: Tx, run_id: str) -> RunSpec:
    try:
        return RunSpec.model_validate(texts.unpack(tx, run_id, documents.load_text(tx, run_id, "spec")))
    except ValidationError:
        raise TooNew(f"Run {run_id} comes from a newer release. {UPGRADE}") from None


def get(tx: Tx, run_id: str) -> RunRow:
    return tx.rows(RunRow, "SELECT * FROM runs WHERE id = :run", run=run_id)[0]


def by_id(tx: Tx, run_ids: Collection[str]) -> dict[str, RunRow]:
    return {
        run.id: run for run in tx.rows(RunRow, "SELECT * FROM runs WHERE id IN :runs", runs=list(run_ids))
    }


def with_parents(tx: Tx, run_ids: Collection[str]) -> dict[str, RunRow]:
    """These runs and the lists that they belong to, by id."""
    found = by_id(tx, run_ids)
    parents = {run.parent for run in found.values() if run.parent}
    return found | by_id(tx, parents) if parents else found


def running(tx: Tx) -> list[RunRow]:
    """The runs that are running. A list stands for its members."""
    sql = "SELECT * FROM runs WHERE state = 'running' AND parent IS NULL ORDER BY created_at"
    return list(tx.rows(RunRow, sql))


def newest_first(tx: Tx) -> list[RunRow]:
    """The runs that are not deleted. A list stands for its members."""
    sql = "SELECT * FROM runs WHERE deleted_at IS NULL AND parent IS NULL ORDER BY created_at DESC"
    return list(tx.rows(RunRow, sql))


def find(tx: Tx, name: str | None) -> RunRow:
    """The latest run that is not deleted, or the one with that title, or whose id starts or ends so."""
    among = tx.rows(RunRow, "SELECT * FROM runs ORDER BY created_at DESC") if name else newest_first(tx)
    found = [run for run in among if run.id.startswith(name or "") or run.id.endswith(f"-{name}")]
    matching = {run.id for run in found}
    found = [run for run in found if run.parent not in matching]  # A list stands for its members.
    if named := [r for r in among if r.title == name and not r.deleted_at and not r.parent]:
        found = named + [run for run in found if name in (run.id, run.id[-4:]) and run not in named]
    if not found:
        what = f"No run matches {name!r}" if name else "There are no runs yet"
        raise UserError(f"{what}. `producer runs` lists runs, and `producer submit PROBLEM` starts one.")
    if name and len(found) > 1:
        raise UserError(
            f"{name!r} matches {len(found)} runs, such as {found[0].id} and {found[1].id}. "
            + ("Give an id." if named else "Type more.")
        )
    return found[0]


def of_job(tx: Tx, job_id: int) -> RunRow:
    sql = """SELECT runs.* FROM runs JOIN jobs ON jobs.run_id = runs.id
             WHERE jobs.id = :job AND channel <> :manager"""
    if run := tx.first(RunRow, sql, job=job_id, manager=REVIEW_CHANNEL):
        return run
    raise UserError(f"There is no job {job_id}. `producer show` lists a run's jobs.")


def stop(tx: Tx, run_id: str, state: RunState, reason: str | None, outcome: str | None = None) -> bool:
    """Stops a run: calls in flight go on and are booked, but none starts. False if it was not running.

    The members of a list pause with it.
    """
    stopped = _stop(tx, run_id, state, reason, outcome)
    if stopped and get(tx, run_id).kind == Kind.LIST:
        tx.run(
            """UPDATE runs SET state = 'paused', reason = :reason, stopped_at = :now
               WHERE state = 'running' AND parent = :run""",
            run=run_id,
            reason=WITH_ITS_LIST.format(run_id),
            now=tx.now,
        )
    return stopped


def _stop(tx: Tx, run_id: str, state: RunState, reason: str | None, outcome: str | None = None) -> bool:
    tx.run(
        f"""UPDATE jobs SET state = 'waiting', worker = NULL
            WHERE state = 'queued' AND {lists.scope(tx, run_id)}""",
        run=run_id,
    )
    return bool(
        tx.run(
            """UPDATE runs SET state = :state, reason = :reason, outcome = :outcome, stopped_at = :now
               WHERE id = :run AND state = 'running'""",
            run=run_id,
            state=state.value,
            reason=reason,
            outcome=outcome,
            now=tx.now,
        )
    )


def set_outcome(tx: Tx, run_id: str, outcome: str | None) -> None:
    """Changes that of a run that is done."""
    tx.run(
        "UPDATE runs SET outcome = :outcome WHERE id = :run AND state = 'done'", run=run_id, outcome=outcome
    )


def cancel(tx: Tx, run_id: str) -> None:
    """Cancels a run. Workers learn of it at their next heartbeat, and stop and book their calls."""
    submissions.hurry(tx, run_id)
    tx.run(
        f"""UPDATE jobs SET state = 'cancelled', worker = NULL
            WHERE state IN ('waiting', 'queued') AND {lists.scope(tx, run_id)}""",
        run=run_id,
    )
    tx.run(
        f"""UPDATE runs SET state = 'cancelled', reason = 'Cancelled on request.', stopped_at = :now
            WHERE state <> 'done' AND {lists.scope(tx, run_id, "id")}""",
        run=run_id,
        now=tx.now,
    )


def hold(tx: Tx, run_id: str) -> None:
    """Pauses a run, whatever its state was, while a resume rewrites its jobs."""
    _stop(tx, run_id, RunState.PAUSED, HELD)
    tx.run(
        "UPDATE runs SET state = 'paused', reason = :held, outcome = NULL WHERE id = :run",
        run=run_id,
        held=HELD,
    )


def restart(tx: Tx, run_id: str, terms: Terms) -> None:
    """Sets a run running again, with its waiting jobs free to start at once."""
    tx.run(
        """UPDATE runs SET state = 'running', reason = NULL, outcome = NULL, stopped_at = NULL,
               budget = :budget, reserve = :reserve, daily_budget = :daily_budget, concurrency = :concurrency,
               off_peak = :off_peak, winds_down = :winds_down, detached = :detached, stack = :stack
           WHERE id = :run AND state <> 'cancelled'""",
        run=run_id,
        **terms.columns(),
    )
    documents.store(tx, run_id, "result", {})
    tx.run(
        """UPDATE jobs SET not_before = 0, refusals = 0
           WHERE state = 'waiting' AND run_id = :run AND refusals > 0""",
        run=run_id,
    )


def rename(tx: Tx, run_id: str, title: str) -> None:
    tx.run("UPDATE runs SET title = :title WHERE id = :run", run=run_id, title=title)


def revise(tx: Tx, run_id: str, new_spec: RunSpec) -> None:
    run = get(tx, run_id)
    # A deleted member's spec has to outlive its list's texts.
    _store_spec(tx, run_id, new_spec, shared=run.parent is not None and not run.deleted_at)
    tx.run("UPDATE runs SET revision = revision + 1 WHERE id = :run", run=run_id)
