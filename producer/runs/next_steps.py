"""The command that takes a stopped run further. It names the run, and has no blank to fill in."""

from dataclasses import dataclass

from models.billing.money import dollars, exact
from models.store import caps, lists, runs
from models.store.database import Tx
from models.store.rows import RunRow
from models.store.runs import RunState
from producer.runs.status import RunStatus
from worker.planning.contract import APPROVE, LOST_MONEY, NO_BOUND, SHORT_OF_EACH, SHORT_OF_MONEY


@dataclass(frozen=True)
class Step:
    purpose: str  # It says what the user agrees to.
    command: str


def _resume(tx: Tx, run: RunRow) -> Step:
    reason, resume = run.reason or "", f"producer resume {run.id}"
    if reason == runs.WITH_ITS_LIST.format(run.parent):
        whole = _resume(tx, runs.get(tx, lists.root(run)))
        return Step(whole.purpose.replace("Go on", "Go on with its list", 1), whole.command)
    if APPROVE in reason:
        return Step("Go on, if you approve", f"{resume} --approve")
    if reason.startswith(NO_BOUND):
        return Step("Go on, though a call may pass the cap", f"{resume} --soft-cap")
    if reason.startswith((SHORT_OF_MONEY, LOST_MONEY)):
        return _with_caps(tx, run, whole=True)
    if reason.startswith(SHORT_OF_EACH):
        return _with_caps(tx, run, whole=caps.needed(tx, run) > run.budget, each=True)
    return Step("Go on", resume)


def _with_caps(tx: Tx, run: RunRow, *, whole: bool, each: bool = False) -> Step:
    """A resume that raises the cap of the whole run, or of each problem of a list, or both."""
    said, options = [], []
    if whole:
        said.append(dollars(cap := caps.larger(tx, run)))
        options.append(f"--budget {exact(cap)}")
    if each and (paused := [row for row in lists.members(tx, run.id) if row.state == RunState.PAUSED]):
        said.append(f"{dollars(cap := caps.larger(tx, *paused))} for each problem")
        options.append(f"--budget-each {exact(cap)}")
    purpose = f"Go on, with a cap of {', and '.join(said)}" if said else "Go on"
    return Step(purpose, " ".join(["producer resume", run.id, *options]))


def next_step(status: RunStatus) -> Step | None:
    run = status.run
    if run.state is RunState.CANCELLED and status.submitted:
        return Step("Book what the provider had finished, in a few minutes", f"producer cancel {run.id}")
    if run.state is RunState.PAUSED:
        with run.database.read() as tx:
            return _resume(tx, run.row)
    if run.state is RunState.FAILED or (status.failures and run.state is RunState.DONE):
        return Step("Try what failed again", f"producer retry {run.id}")
    return None
