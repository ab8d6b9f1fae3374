"""Has a model draft the referee's report from the findings. Code sees to it that none is lost."""

import re
from enum import StrEnum

from models.frozen import Frozen
from worker.proof.replies.sections import Sections, fields
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.conversation import ReplyFormat, ask
from worker.proof.roles.prompting import Passage
from worker.proof.state.records import ID_LENGTH, Gap


class Recommendation(StrEnum):
    ACCEPT = "accept"
    MINOR = "minor"
    MAJOR = "major"
    REJECT = "reject"


class Reported(Frozen):
    """A finding as the report's writer is shown it."""

    gap: Gap
    where: str
    quotation: str
    falls: tuple[str, ...]  # The names of the results that fall with it.


class ReportBrief(Frozen):
    findings: tuple[Reported, ...]  # The gravest first.


class DraftPoint(Frozen):
    findings: tuple[str, ...]  # The ids of those that it merges.
    text: str
    repair: str = ""


class ReportDraft(Frozen):
    summary: str = ""
    points: tuple[DraftPoint, ...] = ()  # The gravest first.
    recommendation: Recommendation | None = None
    model: str | None = None  # None if no draft could be read.


def _point(body: str) -> DraftPoint:
    said = fields(body, "findings", "text", "repair")
    ids = re.findall(rf"\b[0-9a-f]{{{ID_LENGTH}}}\b", said["findings"].lower())
    return DraftPoint(findings=tuple(dict.fromkeys(ids)), text=said["text"], repair=said["repair"])


def _read(reply: Sections) -> ReportDraft:
    return ReportDraft(
        summary=reply.required("summary"),
        points=tuple(point for point in map(_point, reply.bodies("point")) if point.findings and point.text),
        recommendation=reply.choice("recommendation", Recommendation),
    )


def _passage(found: Reported) -> Passage:
    gap = found.gap
    parts = {
        "Id": gap.id,
        "Place": found.where,
        "The paper says": found.quotation,
        "Objection": gap.text,
        "A second reader's working": gap.ruling_reason,
        "Repair": gap.repair,
        "Results that rest on it": ", ".join(found.falls),
    }
    text = "\n\n".join(f"{name}: {each}" for name, each in parts.items() if each)
    return Passage(f"{'SERIOUS' if gap.serious else 'MINOR'} FINDING", text)


def draft_report(asker: Asker, brief: ReportBrief) -> ReportDraft:
    form = ReplyFormat("paper_report", ("summary", "point", "recommendation"), _read)
    answer = ask(asker, "report", Role.REPORTER, form, background=list(map(_passage, brief.findings)))
    return answer.value.model_copy(update={"model": answer.model}) if answer.value else ReportDraft()
