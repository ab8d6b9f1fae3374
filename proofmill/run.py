"""A run, as a script holds it."""

import warnings
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NoReturn, Self, Unpack

from proofmill import summary
from proofmill.command import Error, Json, ProofmillWarning, Subprocess, Workspace, ask
from proofmill.flags import ResumeFlags, RetryFlags

DOLLAR_COLUMNS = ("usd", "usd_at_most")


class RunFailed(Error):
    """A run that ended in the state `failed`. What it bought is kept, and `run.retry()` goes on with it."""

    def __init__(self, run: "Run") -> None:
        super().__init__(f"Run {run.id} failed: {run.reason}")
        self.run = run


def _with_floats(row: Json) -> Json:
    """The row with its dollars as floats, so that a data frame sums them."""
    return row | {name: float(row[name]) for name in DOLLAR_COLUMNS if row.get(name) is not None}


def _how_to_find(run_id: str) -> str:
    return f"Run {run_id} goes on, and keeps what it buys. To get it back: proofmill.open({run_id!r})"


def set_going(
    workspace: Workspace, name: str, arguments: Sequence[object], keywords: Mapping[str, object]
) -> Json:
    """The status of the run that a command starts or resumes. An interrupt names that run."""
    with Subprocess(workspace, name, arguments, keywords) as command:
        interrupt = command.outlast_interrupt()
        [status] = command.objects()
    if interrupt:
        if "run" in status:
            interrupt.add_note(_how_to_find(status["run"]))
        raise interrupt
    return status


class Run:
    """A run of any kind. It goes on in the background, and outlives this process.

    Its attributes are as of the last `status` or `wait`, or the last method that changed the run.
    """

    def __init__(self, workspace: Workspace, fields: Json, *, read_only: bool = False) -> None:
        self._workspace = workspace
        self._read_only = read_only
        self.fields = fields
        """The object of `producer status --json`, which also has the results of the run's kind."""

    @property
    def id(self) -> str:
        return str(self.fields["run"])

    @property
    def kind(self) -> str:
        return str(self.fields["kind"])

    @property
    def state(self) -> str:
        """One of `running`, `paused`, `done`, `failed` or `cancelled`."""
        return str(self.fields["state"])

    @property
    def reason(self) -> str | None:
        """Why it stopped."""
        return self.fields.get("reason")

    @property
    def outcome(self) -> str | None:
        """Its result, such as `proved`, `disproved` or `unresolved`; None until it is done."""
        return self.fields.get("outcome")

    @property
    def usd(self) -> Decimal:
        """What its settled calls cost. `fields["unsettled"]` has the most that the others can."""
        return Decimal(self.fields["usd"])

    @property
    def simulated(self) -> bool:
        """Whether the simulator answered. If so, its results say nothing about any real model."""
        return bool(self.fields["simulated"])

    @property
    def folder(self) -> Path | None:
        """Its result files, once they are written."""
        return Path(self.fields["folder"]) if self.fields.get("folder") else None

    def _ask(self, name: str, **keywords: object) -> list[Json]:
        return ask(self._workspace, name, self.id, **keywords)

    def _id_to_change(self) -> str:
        if self._read_only:
            raise Error(
                f"Run {self.id} is not on record as started by you in this folder, so it was not changed. "
                f"If you mean it, open it by its id: proofmill.open({self.id!r})"
            )
        return self.id

    def status(self) -> Json:
        """Reads `fields` afresh, and returns them."""
        [self.fields] = self._ask("status")
        return self.fields

    def wait(self, timeout: float | None = None, *, progress: bool = False) -> Self:
        """Returns once the run has stopped, with a warning if it has only paused.

        Raises `RunFailed`, or `TimeoutError` after `timeout` seconds. Neither a time-out nor an interrupt
        stops the run. With `progress`, what happens is printed to standard error.
        """
        try:
            with Subprocess(self._workspace, "watch", [self.id], {}) as command:
                if not command.wait(timeout, echo=progress):
                    raise TimeoutError(_how_to_find(self.id))
                [self.fields] = command.objects()
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(_how_to_find(self.id))
            raise
        if self.state == "failed":
            raise RunFailed(self)
        if self.state == "paused":
            warnings.warn(f"Run {self.id} is paused: {self.reason}", ProofmillWarning, stacklevel=2)
        return self

    def pause(self) -> Self:
        """Starts no more calls. Those in flight finish and are stored."""
        [self.fields] = ask(self._workspace, "pause", self._id_to_change())
        return self

    def cancel(self) -> Self:
        """Ends it for good. Calls in flight are stopped, and booked as unsettled."""
        [self.fields] = ask(self._workspace, "cancel", self._id_to_change())
        return self

    def resume(self, **flags: Unpack[ResumeFlags]) -> Self:
        """Goes on, or extends a run that is done. No stored reply is bought again."""
        self.fields = set_going(self._workspace, "resume", [self._id_to_change()], flags)
        return self

    def retry(self, **flags: Unpack[RetryFlags]) -> Self:
        """Resumes, and tries the failed jobs again."""
        self.fields = set_going(self._workspace, "retry", [self._id_to_change()], flags)
        return self

    def answer(self, finding: str, text: str, **flags: Unpack[RetryFlags]) -> Self:
        """Has a fresh checker weigh your answer to a finding of a paper's audit, given by its id."""
        self.fields = set_going(self._workspace, "answer", [self._id_to_change(), finding, text], flags)
        return self

    def dismiss(self, finding: str) -> Self:
        """Sets a finding aside on your own authority. Every result that then passes says so."""
        [self.fields] = ask(self._workspace, "dismiss", self._id_to_change(), finding)
        return self

    def repair(self, finding: str, **flags: Unpack[RetryFlags]) -> Self:
        """Has a change proposed and audited. After `wait`, `fields["repairs"]` names its diff."""
        self.fields = set_going(self._workspace, "repair", [self._id_to_change(), finding], flags)
        return self

    def report(self) -> Path:
        """Writes the HTML report and the result files as the run stands, and returns the report."""
        return Path(self._ask("report")[0]["report"])

    def _rows(self, name: str, **keywords: object) -> list[Json]:
        """The rows that a command prints."""
        return list(map(_with_floats, self._ask(name, **keywords)))

    def calls(self) -> list[Json]:
        """The ledger: a row for each call, with its role, model, tokens and dollars."""
        return self._rows("ledger", format="jsonl")

    def totals(self, *by: str) -> list[Json]:
        """The ledger summed by `role` (the default), `route`, `arm`, `model`, `day` or `worker`."""
        return self._rows("ledger", format="jsonl", by=by or "role")

    def samples(self) -> list[Json]:
        """A row for each of a sweep's samples, with its `prompt`, `reply`, verdict, tokens and dollars."""
        return self._rows("export", table="samples")

    def items(self) -> list[Json]:
        """A row for each arm's answer to each item of a sweep."""
        return self._rows("export", table="items")

    def arms(self) -> list[Json]:
        """A row for each of a sweep's arms, with its accuracy, interval and cost."""
        return self._rows("export", table="arms")

    def answers(self) -> list[Json]:
        """A row for each question of a solve, with its answer, votes, reliability and dollars."""
        if self.kind != "solve":
            raise Error(f"Run {self.id} is no solve. A sweep's answers are in `items()`.")
        return list(map(_with_floats, self.status()["answers"]))

    def job(self, number: int) -> Json:
        """One job's prompt, reasoning, reply and cost. Rows of `calls` and `samples` have its number."""
        return ask(self._workspace, "show", number)[0]

    def __repr__(self) -> str:
        return summary.line(self.fields)

    def _repr_html_(self) -> str:
        return summary.page(self.fields)


class DryRun(Run):
    """What `dry_run=True` returns: an estimate in `fields`, and no run."""

    @property
    def id(self) -> NoReturn:
        raise Error("A dry run starts nothing. Its estimate is in `fields`; leave out dry_run to start it.")

    def __repr__(self) -> str:
        return summary.estimate(self.fields)

    def _repr_html_(self) -> str:
        return summary.estimate_page(self.fields)
