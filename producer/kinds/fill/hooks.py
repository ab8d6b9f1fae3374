"""How a fill is shown and written out."""

from pathlib import Path

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from models.store.stored_run import StoredRun
from producer.exit_codes import Exit
from producer.kinds.contract import Hooks
from producer.kinds.fill.files import diff, filled_copy
from producer.kinds.fill.findings import FillFindings, HoleReport
from producer.text.terminal import one_line, plain
from worker.kinds.fill.state import FillOutcome

SHOWN_AT_WORK = 8
SHOWN_GOALS = 20  # Further holes are only named. The report has every goal.
GOAL_LINES = 12
REASON_CHARACTERS = 400


def _board(run: StoredRun) -> RenderableType:
    found = FillFindings.of(run)
    busy = dict.fromkeys(job.route or job.lane.partition("/")[0] for job in run.unfinished_jobs())
    at_work = [f"At work on {', '.join(list(busy)[:SHOWN_AT_WORK])}."] if busy else []
    return Text("\n".join(map(one_line, [found.headline, *found.summary(), *at_work])))


def _remaining(report: HoleReport, with_goal: bool) -> list[RenderableType]:
    hole = report.hole
    title = Text(f"{one_line(hole.name)}, line {hole.line}: {report.status}", "bold")
    if not with_goal:
        return [title]
    goal = plain("\n".join(hole.site.goal.split("\n")[-GOAL_LINES:]))
    reason = one_line(report.reason or "", REASON_CHARACTERS)
    return ["", title, *(Padding.indent(Text(text), 2) for text in (goal, reason) if text)]


def _closing(run: StoredRun) -> RenderableType:
    found = FillFindings.of(run)
    parts: list[RenderableType] = [
        Text(found.headline, "bold green" if run.outcome == FillOutcome.FILLED else "bold yellow"),
        *map(Text, found.summary()),
    ]
    for number, report in enumerate(found.remaining):
        parts += _remaining(report, number < SHOWN_GOALS)
    if unproved := found.unproved_without_hole:
        parts += ["", *(Text(one_line(f"Not proved: {each.label} {each.flaw}.")) for each in unproved)]
    if found.theorems:
        names = f"{found.file_name('.lean')} and {found.file_name('.diff')}"
        parts += ["", Text(plain(f"{names} are beside the report. Your own file is unchanged."))]
    return Group(*parts)


def _write(run: StoredRun, folder: Path) -> None:
    found = FillFindings.of(run)
    if found.state.latest and found.theorems:
        params, copy = found.state.params, filled_copy(found.state, found.state.latest)
        (folder / found.file_name(".lean")).write_bytes(copy.encode())
        (folder / found.file_name(".diff")).write_bytes(diff(params.name, params.raw, copy).encode())


def _events(run: StoredRun) -> list[str]:
    reports = (each for each in FillFindings.of(run).holes if each.proof)
    return [one_line(f"{each.hole.label}: {each.by} found a proof.") for each in reports]


HOOKS = Hooks(
    fields=lambda run: FillFindings.of(run).fields(),
    board=_board,
    closing=_closing,
    write=_write,
    events=_events,
    exit_code=lambda run: Exit.OK if run.outcome == FillOutcome.FILLED else Exit.NOT_PROVED,
)
