"""What a dry run shows of a paper, so that nobody pays for an audit of a structure that was misread."""

from collections.abc import Sequence
from dataclasses import replace

from models.frozen import Json
from models.plural import counted
from producer.kinds.audit.paper.layout import LayoutEntry, PaperLayout
from producer.kinds.contract import Draft
from producer.kinds.roles.preview import abridged
from producer.text.terminal import one_line
from worker.kinds.audit.paper import Task
from worker.kinds.audit.standings import ResultNode, Support

SUPPORTS = {
    Support.IMMEDIATE: "no proof given, so audited as an immediate consequence",
    Support.ENCLOSED: "a step of the proof that it stands in, and audited with that",
    Support.CITED: "from the literature, and checked as a citation where it is used",
    Support.CONJECTURE: "open, and never proved",
    Support.UNPROVED: "never proved",
}


def called(node: ResultNode, entry: LayoutEntry) -> str:
    """A result's title, such as "Lemma 2.1 (lem:gap)"."""
    return node.label if node.label.lower().startswith(entry.name.lower()) else f"{entry.name} ({node.label})"


def described(node: ResultNode, entry: LayoutEntry) -> Json:
    """The fields that a result has before it is audited."""
    return {
        "label": node.label,
        "name": entry.name,
        "file": entry.place.file,
        "lines": [entry.place.first, entry.place.last],
        "support": node.support,
        "uses": list(node.uses),
        "reused": entry.reused,
    }


def _lines(node: ResultNode, entry: LayoutEntry) -> list[str]:
    notes = [SUPPORTS.get(node.support), "verdict reused" if entry.reused else None]
    notes.append(f"uses {', '.join(node.uses)}" if node.uses else None)
    return [f"  {one_line(called(node, entry))}, {entry.place}", *(f"      {each}" for each in notes if each)]


def showing_plan(
    draft: Draft, layout: PaperLayout, nodes: Sequence[ResultNode], tasks: Sequence[Task], chosen: str | None
) -> Draft:
    """The draft with its plan as the preview. That also shows the problem of the result labelled `chosen`."""
    results, lines = [], []
    for node in nodes:
        entry, task = layout.entries[node.label], None if node.task is None else tasks[node.task]
        seen = {"problem": task and task.brief.problem, "proof": task and task.proof}
        results.append(described(node, entry) | seen)
        lines += _lines(node, entry)
    owed = len({node.task for node in nodes if node.lane and not layout.entries[node.label].reused})
    heading = f"{counted(len(nodes), 'result')}, with {counted(owed, 'proof')} to audit:"
    parts = [heading, "\n".join(lines), *layout.scope]
    if problem := next((each["problem"] for each in results if each["label"] == chosen), None):
        parts += [f"The problem that the auditors of {chosen} get:", abridged(problem)]
    else:
        parts.append("--json has the problem and the proof that the auditors of each get.")
    estimate = replace(draft.estimate, extra={"results": results, "warnings": list(layout.warnings)})
    return replace(draft, estimate=estimate, preview="\n\n".join(parts))
