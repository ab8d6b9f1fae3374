"""Has a model change the lines of one part so as to meet its objections, and audits the change."""

import re
from collections.abc import Sequence
from functools import partial

from models.frozen import Frozen
from worker.kinds.audit.paper.earlier import Earlier, Hashes, Raised, assigned
from worker.kinds.audit.paper.edits import Change, Edit, with_changes
from worker.kinds.audit.paper.examining import Assignment, candidate_of, examine
from worker.kinds.audit.paper.mapping import statements_of
from worker.kinds.audit.paper.parts import OVERVIEW, PaperMap, Part, divided
from worker.kinds.audit.paper.reading import Reader
from worker.planning.steps import together
from worker.proof.replies.sections import Malformed, Sections, code
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.conversation import ReplyFormat, ask
from worker.proof.roles.prompting import numbered
from worker.proof.state.records import Gap
from worker.proof.state.scrutiny import Scrutiny

_HEAD = re.compile(r"[ \t*_]*lines?[*_]*:[ \t*_]*(\d{1,7})(?: ?[-–] ?(\d{1,7}))?[ \t*_]*(?:\r?\n|\Z)", re.I)


class RepairBrief(Frozen):
    part: str
    finding: Gap
    raised: tuple[Raised, ...]  # All that stands against the part.
    users: dict[str, tuple[str, ...]]  # By a statement's key, the claims that rely on it.
    faulty: tuple[str, ...] = ()  # The parts that fail already, and so say nothing about a new statement.
    tried: tuple[str, ...] = ()  # The new lines of the attempt before.
    failures: tuple[str, ...] = ()  # The objections to those.


class Repair(Frozen):
    changes: tuple[Change, ...] = ()
    reason: str = ""  # Its author's, or why there is no change.
    audits: dict[str, Scrutiny] = {}  # By key, in the changed paper.
    assignments: dict[str, Assignment] = {}


def _read(lines: Sequence[int], reply: Sections) -> Repair:
    changes, taken = [], set[int]()
    for body in reply.bodies("change"):
        if not (head := _HEAD.match(body)):
            raise Malformed("a change does not begin with the line `lines: first-last`")
        first, last = int(head[1]), int(head[2] or head[1])
        own = lines[first - 1 : last] if 1 <= first <= last <= len(lines) else []
        if not own or min(own) < 0 or len(own) != own[-1] - own[0] + 1 or not taken.isdisjoint(own):
            raise Malformed(f"lines {first}-{last} are not one stretch of the paper, or are changed twice")
        taken.update(own)
        changes.append(Change(lines=(own[0], own[-1]), text=code(body[head.end() :]).replace("\r\n", "\n")))
    return Repair(
        changes=tuple(sorted(changes, key=lambda each: each.lines)), reason=reply.required("reason")
    )


def changed(chart: PaperMap, changes: Sequence[Change], last_key: int) -> tuple[PaperMap, Edit]:
    """The paper with these changes, mapped as `--from` would map it with no model."""
    paper = with_changes(chart.paper, changes)
    edit = Edit(chart.paper.lines, paper)
    statements = statements_of(paper, kept=edit.statements(chart.statements), last_key=last_key)
    return PaperMap(paper, divided(paper, statements)), edit


def _to_audit(before: PaperMap, after: PaperMap, brief: RepairBrief) -> list[Part]:
    """The parts whose text has changed, and those that rely on a statement that has."""
    old, new = Hashes(before), Hashes(after)
    restated = {key for key, then in old.statements.items() if new.statements.get(key) != then}
    affected = {user for key in restated for user in brief.users.get(key, ())}
    affected = (affected | ({OVERVIEW} if restated else set())).difference(brief.faulty)
    known = set(old.texts.values())
    return [
        part
        for key, part in after.parts.items()
        if part.text and (key in affected or new.texts[key] not in known)
    ]


def repair(asker: Asker, reader: Reader, brief: RepairBrief, seats: int, last_key: int) -> Repair:
    chart = reader.chart
    part = chart.parts[brief.part]
    others = [each.gap for each in brief.raised if each.gap.stands and each.gap.id != brief.finding.id]
    answer = ask(
        reader.of(asker, part),
        "repair",
        Role.REPAIRER,
        ReplyFormat(
            "paper_repair", ("reason", "change"), partial(_read, chart.paper.excerpt_lines(part.text))
        ),
        text=numbered(chart.paper.excerpt(part.text)),
        objections=[brief.finding, *others],
        tried=brief.tried,
        failures=brief.failures,
    )
    if not (proposed := answer.value):
        return Repair(reason=f"No change could be read: {answer.fault}.")
    after, edit = changed(chart, proposed.changes, last_key)
    if after.paper.lines == chart.paper.lines:
        return Repair(reason=proposed.reason)
    parts, again = _to_audit(chart, after, brief), reader.anew(after)
    plan = assigned(after, seats, Earlier(raised=brief.raised), edit, {})
    audits = together(
        *(
            partial(examine, asker, again, candidate_of(after.paper, each), each, plan[each.key])
            for each in parts
        )
    )
    return Repair(
        changes=proposed.changes,
        reason=proposed.reason,
        audits={each.key: audit for each, audit in zip(parts, audits, strict=True)},
        assignments={each.key: plan[each.key] for each in parts},
    )
