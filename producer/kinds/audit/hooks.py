"""How an audit is shown and written out."""

import json
from collections import Counter
from pathlib import Path

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from models.store.stored_run import StoredRun
from producer.exit_codes import Exit
from producer.kinds.audit.document import markdown
from producer.kinds.audit.findings import Findings
from producer.kinds.contract import Hooks
from producer.text.terminal import one_line, plain
from worker.kinds.audit.planner import AuditOutcome

SHOWN_CHARACTERS = 600  # Of one objection; audit.md has the whole.
_STYLES = {AuditOutcome.PASSED: "bold green", AuditOutcome.REJECTED: "bold red"}


def _board(run: StoredRun) -> RenderableType:
    busy = Counter(job.role for job in run.unfinished_jobs())
    at_work = ", ".join(f"{count} {role}" for role, count in busy.items())
    lines = Findings.of(run).summary() + ([f"Unfinished: {at_work}."] if busy else [])
    return Text("\n".join(map(one_line, lines)))


def _closing(run: StoredRun) -> RenderableType:
    found = Findings.of(run)
    parts: list[RenderableType] = [
        Text(found.headline, _STYLES.get(found.scrutiny.outcome or AuditOutcome.INCONCLUSIVE, "bold yellow")),
        *map(Text, map(one_line, found.summary())),
    ]
    for placed in found.gaps:
        parts.append(Text(f"\n{plain(placed.heading)}", "bold" if placed.gap.stands else ""))
        parts.append(Padding.indent(Text(one_line(placed.gap.text, SHOWN_CHARACTERS)), 2))
    return Group(*parts)


def _write(run: StoredRun, folder: Path) -> None:
    fields = {"run": run.id, "outcome": run.outcome, "simulated": run.simulated} | Findings.of(run).fields()
    (folder / "audit.json").write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")
    (folder / "audit.md").write_text(markdown(run), encoding="utf-8")


HOOKS = Hooks(
    fields=lambda run: Findings.of(run).fields(),
    board=_board,
    closing=_closing,
    write=_write,
    exit_code=lambda run: Exit.OK if run.outcome == AuditOutcome.PASSED else Exit.NOT_PROVED,
)
