"""A run's status as it reads in a terminal."""

import json
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import click
from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from models.billing.money import at_most, dollars
from models.plural import counted
from models.store.accounts import Totals
from models.store.runs import RunState
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.kinds.contract import hooks_of
from producer.runs import at_providers, next_steps
from producer.runs.current import keep_current
from producer.runs.remarks import cautions, duration, troubles
from producer.runs.status import RunStatus, take_status
from producer.text.terminal import SIMULATED, console, one_line, plain

SHOWN_IN_FLIGHT = 4
STYLES = {RunState.RUNNING: "cyan", RunState.PAUSED: "yellow", RunState.DONE: "green"}


def spend(totals: Totals, budget: Decimal) -> str:
    line = f"{dollars(totals.usd)} of {dollars(budget)} spent on {counted(totals.calls, 'call')}"
    return f"{line}, {totals.hit_rate:.0%} of input from cache"


def next_step(status: RunStatus) -> str | None:
    if not (step := next_steps.next_step(status)):
        return None
    lead = "Nothing is lost. " * (status.run.state is RunState.PAUSED)
    return f"{lead}To {step.purpose[0].lower()}{step.purpose[1:]}: {step.command}"


def state_text(run: StoredRun) -> Text:
    return Text(run.outcome or run.state, STYLES.get(run.state, "red"))


def heading(run: StoredRun) -> Text:
    text = Text.assemble((one_line(run.title, 40), "bold"), f"  {run.id}  ", state_text(run))
    return text.append(f"\n{SIMULATED}", "magenta") if run.simulated else text


def progress_line(status: RunStatus) -> str:
    done, flying = status.jobs.get("done", 0), len(status.in_flight)
    more = f", {status.deferred:,} at the provider" if status.deferred else ""
    money = spend(status.totals, status.run.terms.budget)
    return f"{counted(done, 'job')} done, {flying} in flight{more}; {money}"


def _money(status: RunStatus) -> RenderableType:
    budget = status.run.terms.budget
    row = Table.grid(padding=(0, 1))
    row.add_row(
        ProgressBar(float(budget) or 1, float(status.totals.usd), width=12), spend(status.totals, budget)
    )
    return row


def _activity(status: RunStatus, seconds_left: float | None) -> list[RenderableType]:
    facts = [
        f"{len(status.in_flight):,} in flight",
        *([f"{status.deferred:,} at the provider"] if status.deferred else []),
        f"{status.jobs.get('waiting', 0) + status.jobs.get('queued', 0):,} waiting",
        f"{status.jobs.get('done', 0):,} done",
        counted(status.workers, "worker"),
        *([] if seconds_left is None or status.deferred else [f"about {duration(seconds_left)} left"]),
    ]
    calls = Table.grid(padding=(0, 2), pad_edge=True)
    for call in status.in_flight[:SHOWN_IN_FLIGHT]:
        what = one_line(call.route or call.arm or "", 24)
        calls.add_row(call.role, what, duration(call.seconds), f"~{call.tokens_about:,} tokens", style="dim")
    return [Text(" · ".join(facts)), calls]


def _remarks(status: RunStatus) -> list[Text]:
    totals = status.totals
    remarks = list(map(Text, at_providers.lines(status.submitted, followed=status.calls_in_flight > 0)))
    if 0 < totals.unsettled <= status.calls_in_flight + status.deferred:  # Nothing has gone wrong.
        calls = "under way" if status.deferred else "in flight"
        held = f"Reserved for the calls {calls}: {dollars(totals.usd_at_most)}."
        if status.run.spec.soft_cap:
            held = f"The cost of the calls {calls}, under the soft cap: {at_most(totals.usd_at_most)}."
        remarks.append(Text(held, "dim"))
        totals = replace(totals, unsettled=0)
    lines = [f"Waiting: {one_line(reason, 400)}" for reason in status.waiting]
    if status.workers > 1:  # With one, the run's own reason says it all.
        lines += [
            f"Note: {one_line(str(a), 400)}"
            for a in status.set_aside
            if str(a) not in "".join(status.waiting)
        ]
    return remarks + [Text(line, "yellow") for line in lines + cautions(totals) + troubles(status)]


def live(status: RunStatus, seconds_left: float | None = None) -> RenderableType:
    run = status.run
    board = hooks_of(run.kind).board(run)
    return Group(heading(run), _money(status), *_activity(status, seconds_left), *_remarks(status), "", board)


def _stopped(status: RunStatus) -> RenderableType:
    """What the user reads once a run is no longer running."""
    run = status.run
    parts: list[RenderableType] = [heading(run), "", hooks_of(run.kind).closing(run), ""]
    parts += [Text(spend(status.totals, run.terms.budget) + "."), *_remarks(status)]
    if status.in_flight:
        parts.append(Text(f"Still in flight: {counted(len(status.in_flight), 'job')}.", "yellow"))
    if run.reason and run.state is not RunState.DONE:
        parts.append(Text(f"{run.state.capitalize()}: {one_line(run.reason, 600)}", "bold yellow"))
    return Group(*parts)


def _short(path: Path) -> str:
    return plain(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))


def print_status(context: Context, run: StoredRun, *, as_json: bool) -> RunStatus:
    keep_current(context.settings, run)
    status, folder = take_status(run, context.settings), context.folder(run.id)
    if as_json:
        fields = status.fields() | {"folder": str(folder) if folder.exists() else None}
        click.echo(json.dumps(fields | hooks_of(run.kind).fields(run) | fields))
        return status
    out = console()
    out.print(live(status) if run.state is RunState.RUNNING else _stopped(status))
    if run.state is not RunState.RUNNING and (folder / "report.html").exists():
        out.print(f"Report: {_short(folder / 'report.html')}", soft_wrap=True)
    if step := next_step(status):
        out.print(step, soft_wrap=True)
    return status
