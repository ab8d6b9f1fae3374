"""The audit of one part: a hunter and the judge, and a check of each objection that was handed on to it."""

from functools import partial

from models.frozen import Frozen
from worker.kinds.audit.paper.parts import Part, PartKind
from worker.kinds.audit.paper.reading import Reader
from worker.kinds.audit.paper.standings import statuses_of
from worker.kinds.audit.paper.text import Paper
from worker.planning.steps import both, together
from worker.proof.roles.asker import Asker
from worker.proof.roles.hunter import hunt
from worker.proof.roles.judge import Seat, check_objection, judge
from worker.proof.state.records import Audit, Candidate, Gap, Hunt, OutsideResult, Panel, Source, Status
from worker.proof.state.scrutiny import Scrutiny


class Assignment(Frozen):
    """How one part is to be audited."""

    lane: str
    seats: int
    inherited: tuple[Gap, ...] = ()  # Earlier objections to lines that have not changed.
    earlier: tuple[str, ...] = ()  # Those to lines that have, which its auditors must see removed.
    past: int | None = None  # The earlier audit whose replies it takes over, by its place in the run's list.
    origin: str = ""  # The run and lane that began that audit.
    reused: bool = False  # Those replies leave nothing to buy.


def lane_of(key: str) -> str:
    return f"part-{key.removeprefix('@')}"


def candidate_of(paper: Paper, part: Part) -> Candidate:
    return Candidate(text=paper.excerpt(part.text), own_conclusion=True)


def _as_quoted(part: Part, panel: Panel) -> list[OutsideResult]:
    said = statuses_of(part, Scrutiny(panel=panel))
    source = Source.UNVERIFIED if Status.UNCONFIRMED in said else Source.STANDARD
    result = OutsideResult(name=part.name, statement="The statement that the TEXT quotes.", source=source)
    return [result] if said & {Status.CONFIRMED, Status.UNCONFIRMED} else []


def examine(asker: Asker, reader: Reader, text: Candidate, part: Part, assignment: Assignment) -> Scrutiny:
    cleared = [gap for gap in assignment.inherited if not gap.stands]
    asker = reader.of(asker, part, cleared=cleared)
    seats = [Seat(asker, text, number, earlier=assignment.earlier) for number in range(assignment.seats)]
    overview = part.kind is PartKind.OVERVIEW
    hunted, panel = both(
        lambda: Hunt() if overview else hunt(asker, text),
        lambda: judge(seats, as_quoted=partial(_as_quoted, part)),
    )

    # An objection that comes again in the very same words is the same finding.
    ids = {gap.text: gap.id for gap in assignment.inherited}

    def known(audit: Audit) -> Audit:
        gaps = (gap.model_copy(update={"id": ids.get(gap.text, gap.id)}) for gap in audit.gaps)
        return audit.model_copy(update={"gaps": tuple(gaps)})

    def checked(gap: Gap) -> Gap:
        if not gap.stands:
            return gap
        return check_objection(asker, f"inherited-{text.id}/{gap.id}", text, gap, seat=1)

    panel = panel.model_copy(update={"audits": tuple(map(known, panel.audits))})
    again = {gap.id for gap in panel.objections}
    owed = (partial(checked, gap) for gap in assignment.inherited if gap.id not in again)
    return Scrutiny(hunt=hunted, panel=panel, inherited=tuple(together(*owed)))
