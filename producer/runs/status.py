"""A run at one moment: its money, its calls in flight, and why anything waits."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from models.billing.money import exact
from models.config.settings import Settings
from models.delivery import Delivery
from models.exchange import CHARACTERS_PER_TOKEN
from models.frozen import Json
from models.jobs import JobState
from models.store import accounts, fleet, ledger, queue, submissions
from models.store.accounts import Totals
from models.store.database import Tx
from models.store.runs import RunState
from models.store.stored_run import StoredRun
from producer.exit_codes import Exit
from producer.kinds.contract import hooks_of
from producer.runs.stalls import why_waiting
from worker.engine.plans import Plans

MAX_TROUBLES = 5
EXIT_CODES = {RunState.RUNNING: Exit.OK, RunState.PAUSED: Exit.PAUSED}


@dataclass(frozen=True)
class JobInFlight:
    job: int
    role: str
    route: str | None
    arm: str | None
    worker: str
    seconds: int
    tokens_about: int


@dataclass(frozen=True)
class RunStatus:
    run: StoredRun
    totals: Totals
    jobs: dict[str, int]  # By state.
    in_flight: list[JobInFlight]
    calls_in_flight: int  # Those jobs without the tool runs and reviews.
    submitted: Sequence[submissions.Waiting]  # What waits at a provider.
    workers: int
    waiting: list[str]  # Reasons.
    set_aside: list[fleet.SetAside]
    failures: dict[str, int]  # Jobs by error.
    endings: dict[str, int]  # Replies by how they ended, clean answers aside.

    @property
    def deferred(self) -> int:
        """The calls in batches and completion windows."""
        return sum(each.calls for each in self.submitted if Delivery(each.delivery).deferred)

    def fields(self) -> Json:
        """The `--json` object, without the fields of the run's kind."""
        run = self.run
        return (
            run_fields(run, self.totals)
            | {
                "jobs": self.jobs,
                "in_flight": [asdict(job) for job in self.in_flight],
                "submitted": [
                    {"model": each.channel, "delivery": each.delivery, "calls": each.calls}
                    | {"batch": each.batch, "stage": each.stage, "error": each.error}
                    | {"since": ledger.utc(each.since).isoformat(timespec="seconds")}
                    for each in self.submitted
                ],
                "workers": self.workers,
                "soft_cap": run.spec.soft_cap,
            }
            | {"waiting": self.waiting, "failures": self.failures, "endings": self.endings}
            | {
                "set_aside": [
                    {"worker": a.worker, "model": a.model, "reason": a.reason} for a in self.set_aside
                ]
            }
        )


def run_fields(run: StoredRun, totals: Totals) -> Json:
    return (
        {"run": run.id, "kind": run.kind, "title": run.title, "state": run.state}
        | {"outcome": run.outcome, "reason": run.reason}
        | totals.fields()
        | {"simulated": run.simulated, "budget": exact(run.terms.budget)}
    )


def exit_code(run: StoredRun) -> int:
    return (
        hooks_of(run.kind).exit_code(run)
        if run.state is RunState.DONE
        else EXIT_CODES.get(run.state, Exit.ERROR)
    )


def _in_flight(tx: Tx, jobs: Sequence[queue.InFlight]) -> list[JobInFlight]:
    received = fleet.received(tx)
    return [
        JobInFlight(
            *(job.id, job.role, job.route, job.arm, job.worker),
            seconds=int(tx.now - job.started_at) if job.started_at else 0,
            tokens_about=received.get(job.id, 0) // CHARACTERS_PER_TOKEN,
        )
        for job in jobs
    ]


def take_status(run: StoredRun, settings: Settings, plans: Plans | None = None) -> RunStatus:
    with run.database.read() as tx:
        asides = [a for a in fleet.all_set_asides(tx) if (a.run_id, a.revision) == (run.id, run.row.revision)]
        flying = queue.in_flight(tx, run.id)
        return RunStatus(
            run=run,
            totals=accounts.totals(tx, run.id),
            jobs=queue.counts(tx, run.id),
            in_flight=_in_flight(tx, flying),
            calls_in_flight=sum(job.started_at is not None for job in flying),
            submitted=submissions.waiting(tx, run.id),
            workers=len(fleet.live(tx)),
            waiting=why_waiting(tx, run, settings, plans or Plans()),
            set_aside=asides,
            failures=queue.errors(tx, run.id, JobState.FAILED, MAX_TROUBLES),
            endings=accounts.odd_endings(tx, run.id),
        )
