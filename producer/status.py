"""A run at one moment: its money, its calls in flight, and why anything waits."""

from dataclasses import asdict, dataclass

from models import fleet, queue
from models.accounts import Totals
from models.exchange import CHARACTERS_PER_TOKEN
from models.frozen import Json
from models.money import exact
from models.runs import State
from models.settings import Settings
from models.stored_run import RunRecord
from producer.workload import workload
from worker.engine.admission import Admission
from worker.engine.plans import Plans

MAX_TROUBLES = 5
EXIT_CODES = {State.RUNNING: 0, State.PAUSED: 4, State.FAILED: 1, State.CANCELLED: 1}


@dataclass(frozen=True)
class InFlight:
    job: int
    role: str
    route: str | None
    arm: str | None
    worker: str
    seconds: int
    tokens_about: int


@dataclass(frozen=True)
class Status:
    run: RunRecord
    totals: Totals
    jobs: dict[str, int]  # By state.
    in_flight: list[InFlight]
    workers: int
    waiting: list[str]  # Reasons.
    failures: dict[str, int]  # Jobs by error.
    endings: dict[str, int]  # Replies by how they ended, clean answers aside.

    def fields(self) -> Json:
        """The `--json` object, without the fields of the run's kind."""
        run = self.run
        return (
            run_fields(run, self.totals)
            | {
                "jobs": self.jobs,
                "in_flight": [asdict(call) for call in self.in_flight],
                "workers": self.workers,
            }
            | {"waiting": self.waiting, "failures": self.failures, "endings": self.endings}
        )


def run_fields(run: RunRecord, totals: Totals) -> Json:
    return (
        {"run": run.id, "kind": run.kind, "title": run.title, "state": run.state}
        | {"outcome": run.outcome, "reason": run.reason}
        | totals.fields()
        | {"simulated": run.simulated, "budget": exact(run.terms.budget)}
    )


def exit_code(run: RunRecord) -> int:
    return workload(run.kind).exit_code(run) if run.state is State.DONE else EXIT_CODES[run.state]


def take_status(run: RunRecord, settings: Settings, plans: Plans | None = None) -> Status:
    with run.database.read() as tx:
        now = tx.now
        received = fleet.received(tx)
        in_flight = [
            InFlight(
                *(job.id, job.role, job.route, job.arm, job.worker),
                seconds=int(now - job.started_at) if job.started_at else 0,
                tokens_about=received.get(job.id, 0) // CHARACTERS_PER_TOKEN,
            )
            for job in queue.in_flight(tx, run.id)
        ]
        workers = len(fleet.live(tx))
        admission = Admission(tx, plans or Plans(), settings, explaining=True)
    waiting, jobs = list(admission.holds[run.id]), run.job_counts()
    if admission.doubtful and not in_flight and "queued" in jobs:
        waiting.append("jobs are not reaching their worker; `producer doctor` checks the broker")
    if run.state is State.RUNNING:
        retried = run.errors("waiting", MAX_TROUBLES)
        waiting += [f"{count} to be tried again after: {error}" for error, count in retried.items()]
    failures = run.errors("failed", MAX_TROUBLES)
    return Status(run, run.totals(), jobs, in_flight, workers, waiting, failures, run.odd_endings())
