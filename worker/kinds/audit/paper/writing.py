"""Has a model write a paper on an accepted result, and puts that paper before the audit."""

from models.frozen import Frozen
from models.jobs import ToolRun
from worker.kinds.audit.paper.commission import MATCH, Commission
from worker.kinds.audit.paper.examining import Assignment, lane_of
from worker.kinds.audit.paper.params import PaperParams
from worker.kinds.audit.paper.parts import Part, PartKind
from worker.kinds.audit.paper.text import Paper
from worker.kinds.audit.paper.typesetting import SECTIONS, Piece, pieces_of, typeset
from worker.proof.markdown import paragraphs
from worker.proof.outline.tex.latex import outlined
from worker.proof.replies.sections import Sections
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.conversation import ReplyFormat, ask
from worker.proof.roles.tools import LOOKUP

WRITING = "write-paper"  # The key of the lane.
PROGRAMS_RAN = (
    "We ran the program of each Computation, and we copied it and its real output, or the last 4,000 "
    "characters of that, into the paper. Its writer could alter neither, but wrote the words before them. "
    "A program proves only what it computes exactly, from the definitions, and would fail to show if false."
)


class Manuscript(Frozen):
    source: str = ""  # LaTeX that compiles. Empty if there are faults.
    faults: tuple[str, ...] = ()
    reply: str = ""  # That which had them.


def _read(reply: Sections) -> tuple[Piece, ...]:
    reply.required("title")
    return pieces_of(reply)


# A paper that is finished in haste, or put into shape at a low effort, is not worth its audit.
_FORM = ReplyFormat("paper_writer", SECTIONS, _read, reformat=False, wrap_up=False)


def write(asker: Asker, commission: Commission) -> Manuscript:
    """The paper. A draft that is faulty or does not compile goes back once, and again at each `retry`."""

    def attempt(key: str, before: Manuscript | None = None) -> Manuscript:
        answer = ask(asker, key, Role.WRITER, _FORM, tools=(LOOKUP,), commission=commission, before=before)
        if answer.value is None:
            return Manuscript(faults=(f"No draft could be read: {answer.fault}.",))
        # Without its tags, which would oblige the next draft to use others.
        reply = paragraphs(
            *(f"{each.kind.upper()} {each.fields or ''}\n{each.text}" for each in answer.value)
        )
        if (paper := typeset(commission, answer.value)).faults:
            return Manuscript(faults=paper.faults, reply=reply)
        arguments = {"source": paper.source}
        ended = asker.steps.need(
            f"{key}/compile",
            lambda key: ToolRun(
                key=key, role=Role.WRITER, route=asker.route, tool="latex", arguments=arguments
            ),
        )
        if fault := ended.failure or ended.value["fault"]:
            return Manuscript(faults=(f"It does not compile: {fault}",), reply=reply)
        return Manuscript(source=paper.source)

    if (first := attempt("draft")).source or any(map(asker.steps.failure, ("draft", "draft/compile"))):
        return first
    return asker.steps.check("redraft", lambda key: attempt(key, first), lambda again: bool(again.source))


def paper_of(source: str, commission: Commission) -> Paper:
    caveat = PROGRAMS_RAN if commission.accepted.computations else ""
    return Paper(text=source, outline=outlined(source).outline, caveat=caveat)


def with_match(params: PaperParams) -> PaperParams:
    """The mapped run with one more part, whose full panel sets the paper beside the accepted result."""
    name, text = "The match with the accepted result", (params.paper.outline.body,)
    part = Part(key=MATCH, kind=PartKind.OVERVIEW, label=name, name=name, text=text)
    assignment = Assignment(lane=lane_of(MATCH), seats=params.final_auditors)
    return params.amended(parts=(*params.parts, part), assignments=params.assignments | {MATCH: assignment})
