"""How a fill is shown and written out."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from models.store.stored_run import StoredRun
from producer.exit_codes import Exit
from producer.kinds.contract import Hooks
from producer.kinds.fill.drafting import revise
from producer.kinds.fill.files import filled_copies, whole_diff
from producer.kinds.fill.findings import FillFindings, HoleReport
from producer.text.spreadsheet import write_csv
from producer.text.terminal import one_line, plain
from worker.kinds.fill.params import Layout
from worker.kinds.fill.state import COMPLETE
from worker.tools.lean.setup import MODULES

SHOWN_AT_WORK = 8
SHOWN_GOALS = 20  # Further holes are only named,
SHOWN_NAMES = 60  # and after these only counted. The report has every goal.
GOAL_LINES = 12
REASON_CHARACTERS = 400
STATEMENTS_FILE = "statements.csv"


def _board(run: StoredRun) -> RenderableType:
    found = FillFindings.of(run)
    busy = dict.fromkeys(job.route or job.lane.partition("/")[0] for job in run.unfinished_jobs())
    at_work = [f"At work on {', '.join(list(busy)[:SHOWN_AT_WORK])}."] if busy else []
    return Text("\n".join(map(one_line, [found.headline, *found.summary(), *at_work])))


def _entry(title: str, *texts: str) -> list[RenderableType]:
    return [
        "",
        Text(one_line(title), "bold"),
        *(Padding.indent(Text(plain(text)), 2) for text in texts if text),
    ]


def _remaining(found: FillFindings, report: HoleReport, with_goal: bool) -> list[RenderableType]:
    hole = report.hole
    where = f"line {hole.line}" if found.params.layout is Layout.FILE else f"{report.file}:{hole.line}"
    goal = "\n".join(hole.site.goal.split("\n")[-GOAL_LINES:])
    entry = _entry(
        f"{hole.name}, {where}: {report.status}", goal, one_line(report.reason or "", REASON_CHARACTERS)
    )
    return entry if with_goal else entry[1:2]


def _details(found: FillFindings) -> Iterator[RenderableType]:
    answers, broken = found.state.answers, found.state.work.broken
    for each in answers[:SHOWN_GOALS]:
        yield from _entry(
            f"Supplied for {each.answer.name}:", one_line(each.answer.answer, REASON_CHARACTERS)
        )
    for left in broken[:SHOWN_GOALS]:
        yield from _entry(f"{left.label}: left out", one_line(left.message, REASON_CHARACTERS))
    for number, report in enumerate(found.remaining[:SHOWN_NAMES]):
        yield from _remaining(found, report, number < SHOWN_GOALS)
    if unproved := found.unproved_without_hole:
        yield ""
        yield from (Text(one_line(f"Not proved: {it.label} {it.flaw}.")) for it in unproved[:SHOWN_GOALS])
    if found.remaining[SHOWN_NAMES:] or any(each[SHOWN_GOALS:] for each in (answers, broken, unproved)):
        yield from ("", "The report has the rest.")


def _closing(run: StoredRun) -> RenderableType:
    found = FillFindings.of(run)
    parts: list[RenderableType] = [
        Text(one_line(found.headline), "bold green" if run.outcome in COMPLETE else "bold yellow"),
        *map(Text, found.summary()),
        *_details(found),
    ]
    if found.theorems:
        copy = found.copy_name + "/" * (found.params.layout is not Layout.FILE)
        names = ", ".join([*[STATEMENTS_FILE] * bool(found.statements), copy])
        parts += [
            "",
            Text(plain(f"{names} and {found.diff_name} are beside the report. Yours are unchanged.")),
        ]
    return Group(*parts)


def _write(run: StoredRun, folder: Path) -> None:
    found = FillFindings.of(run)
    if rows := [each.fields() for each in found.statements]:
        with (folder / STATEMENTS_FILE).open("w", encoding="utf-8", newline="") as file:
            write_csv(file, list(rows[0]), (row.values() for row in rows))
    if not found.theorems:
        return
    copies, copy, layout = filled_copies(found.state), folder / found.copy_name, found.params.layout
    (folder / found.diff_name).write_bytes(whole_diff(found.state, copies).encode())
    imported = {each["path"]: each["raw"] for each in run.items(MODULES)} if layout is Layout.PROJECT else {}
    for name, text in (imported | copies).items():
        path = copy if layout is Layout.FILE else copy / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def _events(run: StoredRun) -> list[str]:
    reports = (each for each in FillFindings.of(run).holes if each.proof)
    return [one_line(f"{each.hole.label}: {each.by} found a proof.") for each in reports]


HOOKS = Hooks(
    fields=lambda run: FillFindings.of(run).fields(),
    board=_board,
    closing=_closing,
    write=_write,
    events=_events,
    exit_code=lambda run: Exit.OK if run.outcome in COMPLETE else Exit.NOT_PROVED,
    revise=revise,
)
