"""How an optimization is shown and written out."""

from typing import Any

from rich.console import Group, RenderableType
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from models.plural import counted
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.exit_codes import Exit
from producer.kinds.contract import Hooks, Revision
from producer.kinds.optimize.files import write_best
from producer.kinds.optimize.findings import PROGRAM, VERIFY, OptimizeFindings, draft_name, origin, shown
from producer.text.terminal import one_line, plain
from worker.kinds.optimize.records import DraftedVerifier
from worker.tools.optimize.keeping import Keep
from worker.tools.optimize.scoring import BEST

SHOWN_PROGRAMS = 8
SHOWN_IMPROVEMENTS = 5  # Between two drawings there are seldom more.


def _board(run: StoredRun) -> RenderableType:
    found, table = OptimizeFindings.of(run), Table(box=None, pad_edge=False, header_style="dim")
    for name in ("Program", "Runs", "Best score"):
        table.add_column(name, no_wrap=True)
    table.add_column("")
    for each in found.programs[-SHOWN_PROGRAMS:]:
        standing = each.standing
        remark = one_line(each.idea if standing.score is not None else each.fault or "", 40)
        table.add_row(*map(Text, (standing.name, str(standing.runs), shown(standing.score), remark)))
    lines = (Text(one_line(line)) for line in found.summary())
    return Group(Text(found.headline, "bold"), *lines, *([table] if found.programs else []))


def _for_approval(draft: DraftedVerifier) -> list[str]:
    accepted, way = draft.accepted, "minimized" if draft.minimize else "maximized"
    lines = [draft.notes, f"Its score is to be {way}.", draft.fault or ""]
    if draft.example and draft.example.fault:
        lines.append(f"It rejects an object that should be valid: {draft.example.fault}.")
    if draft.report:
        lines.append(f"The hunter says: {draft.report}")
        untried = sum(each.verdict.untried for each in draft.attacks)
        tried = counted(len(draft.attacks) - untried, "object")
        lines.append(f"Of the hunter's {tried}, it accepted {len(accepted) or 'none'}.")
        if untried:
            lines.append(f"{counted(untried, 'further attack')} printed no object, and so tested nothing.")
    lines += (f"Accepted, with the score {shown(each.verdict.score)}: {each.claim}" for each in accepted)
    return [*filter(None, lines), f"To edit it, change {draft_name(draft)} beside the report."]


def _closing(run: StoredRun) -> RenderableType:
    found = OptimizeFindings.of(run)
    headline = Text(found.headline, "bold green" if found.succeeded else "bold yellow")
    if draft := found.awaited:
        # Line numbers show where a long line is only wrapped.
        source = Syntax(
            plain(draft.source).rstrip(), "text", theme="ansi_dark", line_numbers=True, word_wrap=True
        )
        return Group(
            headline, "", source, *(Text(plain(f"\n{text.strip()}")) for text in _for_approval(draft))
        )
    lines = found.summary()
    if step := found.next_step():
        lines += [f"It ended because {run.reason}.", f"To go on: {step}"]
    if found.best:
        files = f"{BEST} and its program {PROGRAM} are" if found.best.program else f"{BEST} is"
        lines += ["", f"{files} in the run's folder. To verify it there:", f"  {VERIFY}"]
    return Group(headline, *(Text(plain(line)) for line in lines))


def _events(run: StoredRun) -> list[str]:
    with run.database.read() as tx:
        latest = Keep(tx, run.id, run.spec.params["version"]).improvements(SHOWN_IMPROVEMENTS)
    return [f"Best so far: {shown(each.score)}, from {origin(each)}." for each in latest]


def _share_done(run: StoredRun) -> float:
    """Unknown, unless the rounds are set."""
    rounds = run.spec.params["rounds"]
    return min(1, max(0, run.lane_counts()[0] - 1) / (rounds + 1)) if rounds else 0


def _revise(context: Context, run: StoredRun, given: dict[str, Any]) -> Revision:
    from producer.kinds.optimize.steering import revise  # It loads the readers of documents.

    return revise(context, run, given)


HOOKS = Hooks(
    fields=lambda run: OptimizeFindings.of(run).fields(),
    board=_board,
    closing=_closing,
    write=write_best,
    keep_current=write_best,
    events=_events,
    exit_code=lambda run: Exit.OK if OptimizeFindings.of(run).succeeded else Exit.NOT_PROVED,
    share_done=_share_done,
    revise=_revise,
)
