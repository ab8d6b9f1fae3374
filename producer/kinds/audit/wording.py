"""What both forms of an audit print and write in the same way."""

import json
from collections import Counter
from pathlib import Path

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.kinds.audit.findings import PlacedGap
from producer.text.terminal import SIMULATED, one_line, plain
from worker.proof.markdown import fenced, paragraphs
from worker.proof.state.scrutiny import AuditOutcome

SHOWN_CHARACTERS = 600  # Of one objection in a terminal; audit.md has the whole.
REPAIR = "A repair, which nobody has audited:"
QUOTED_LINES = 8  # Of a gap's span: enough to find the place.

_STYLES = {AuditOutcome.PASSED: "bold green", AuditOutcome.REJECTED: "bold red"}


def headline(outcome: AuditOutcome | None, *, conditional: bool) -> str:
    if conditional:
        return "Sound only if some outside results hold, which is not a pass."
    return {
        None: "Not finished.",
        AuditOutcome.PASSED: "Passed. This is the judgement of models, not a formal check.",
        AuditOutcome.REJECTED: "Rejected.",
        AuditOutcome.INCONCLUSIVE: "Inconclusive, which is not a pass.",
    }[outcome]


def styled(words: str, outcome: AuditOutcome | None) -> Text:
    return Text(words, _STYLES.get(outcome or AuditOutcome.INCONCLUSIVE, "bold yellow"))


def shown(line: str) -> Text:
    return Text(one_line(line, SHOWN_CHARACTERS))


def at_work(run: StoredRun) -> list[str]:
    """A line that counts the unfinished jobs by role, if there are any."""
    busy = Counter(job.role for job in run.unfinished_jobs())
    return [f"Unfinished: {', '.join(f'{count} {role}' for role, count in busy.items())}."] if busy else []


def printed_gap(placed: PlacedGap) -> list[RenderableType]:
    heading = Text(plain(placed.heading), "bold" if placed.gap.stands else "")
    gap = placed.gap
    texts = (
        gap.text,
        gap.answer and f"On your answer: {gap.ruling_reason}",
        gap.repair and f"{REPAIR} {gap.repair}",
    )
    return [heading, *(Padding.indent(shown(text), 2) for text in texts if text)]


def written_gap(placed: PlacedGap, text: str) -> str:
    gap, lines = placed.gap, text.split("\n")
    quoted = [line for first, last in gap.spans for line in lines[first - 1 : last][:QUOTED_LINES]]
    by = f" by {gap.ruled_by}" if gap.ruled_by else ""
    return paragraphs(
        f"### {placed.heading}",
        fenced("\n".join(quoted)) if quoted else None,
        gap.text,
        gap.answer and f"The author's answer: {gap.answer}",
        gap.ruling_reason and f"On checking{by}: {gap.ruling_reason}",
        gap.repair and f"{REPAIR} {gap.repair}",
    )


def write_files(run: StoredRun, folder: Path, fields: Json, file: str, markdown: str) -> None:
    """Writes audit.json and audit.md, of an audit of `file`."""
    fields = {"run": run.id, "outcome": run.outcome, "simulated": run.simulated} | fields
    (folder / "audit.json").write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")
    text = paragraphs(f"# Audit of {file}", f"> {SIMULATED}" if run.simulated else None, markdown)
    (folder / "audit.md").write_text(plain(text) + "\n", encoding="utf-8")
