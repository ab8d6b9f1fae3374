"""What each kind of lane in a paper's audit does, given its brief."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial

from models.frozen import Frozen, Json
from models.jobs import Finished
from models.spec import RunSpec
from worker.kinds.audit.paper.earlier import Endings, affected
from worker.kinds.audit.paper.examining import Assignment, candidate_of, examine
from worker.kinds.audit.paper.mapping import map_lines
from worker.kinds.audit.paper.params import PaperParams
from worker.kinds.audit.paper.parts import Part
from worker.kinds.audit.paper.reading import Reader
from worker.kinds.audit.paper.repairs import RepairBrief, repair
from worker.kinds.audit.paper.reporting import ReportBrief, draft_report
from worker.kinds.audit.paper.transcribing import extracted_pages, transcribe
from worker.kinds.audit.paper.writing import write
from worker.planning.contract import Closed, Lane
from worker.planning.steps import Steps, replay, unfinished_checks
from worker.proof.outline.records import Lines
from worker.proof.roles.asker import Askers
from worker.proof.roles.judge import check_objection
from worker.proof.state.records import Gap


class WriteBrief(Frozen):
    """The run's commission says all."""


class PageBrief(Frozen):
    page: int


class MapBrief(Frozen):
    lines: tuple[Lines, ...]
    known: tuple[Part, ...]


class EditBrief(Frozen):
    difference: str
    line: int  # Of the first change.
    listing: dict[str, str]  # By key, the parts that would keep their verdicts.


class PartBrief(Frozen):
    key: str
    assignment: Assignment


class AnswerBrief(Frozen):
    key: str
    finding: Gap  # With the answer, and the ruling that it answers.


Brief = WriteBrief | PageBrief | MapBrief | EditBrief | PartBrief | AnswerBrief | RepairBrief | ReportBrief
_BRIEFS: dict[str, type[Brief]] = {
    "write": WriteBrief,
    "page": PageBrief,
    "map": MapBrief,
    "edit": EditBrief,
    "part": PartBrief,
    "answer": AnswerBrief,
    "repair": RepairBrief,
    "report": ReportBrief,
}


def lane_for(key: str, brief: Brief, carried: Mapping[str, Finished], weight: int = 0) -> Lane:
    """A lane whose key begins with the name of its kind. `carried` are jobs that an earlier run finished."""
    stored = {name: job.stored() for name, job in carried.items()}
    return Lane(key, {"task": brief.stored(), "carried": stored}, weight=weight)


def carried_by(brief: Json) -> Endings:
    return {key: Finished.model_validate(job) for key, job in brief["carried"].items()}


class Scripts:
    def __init__(self, spec: RunSpec, params: PaperParams) -> None:
        self._params, self._askers = params, Askers(spec, params)

    @cached_property
    def reader(self) -> Reader:
        params = self._params
        return Reader(params.chart, params.window, params.pictures, params.commission)

    @cached_property
    def _pages(self) -> list[str]:
        return extracted_pages(self._params.paper)

    def script(self, lane: Lane) -> Callable[[Steps], Json]:
        return partial(self._run, _BRIEFS[lane.key.partition("-")[0]].model_validate(lane.brief["task"]))

    def _run(self, brief: Brief, steps: Steps) -> Json:
        params, reader, asker = self._params, self.reader, partial(self._askers, steps)
        match brief:
            case WriteBrief():
                assert params.commission
                return write(asker(params.commission.problem, "draft"), params.commission).stored()
            case PageBrief(page=page):
                picture = params.pictures[page - 1]
                assert picture
                return transcribe(asker(route=f"page {page}"), picture, self._pages[page - 1]).stored()
            case MapBrief(lines=lines, known=known):
                return map_lines(
                    reader.at(asker(route="map"), lines[0][0]), params.paper, lines, known
                ).stored()
            case EditBrief():
                keys = affected(reader.at(asker(route="map"), brief.line), brief.difference, brief.listing)
                return {"affected": keys}
            case PartBrief(key=key, assignment=assignment):
                part = reader.chart.parts[key]
                text = candidate_of(params.paper, part)
                return examine(asker(route=part.label), reader, text, part, assignment).stored()
            case AnswerBrief(key=key, finding=gap):
                part = reader.chart.parts[key]
                text = candidate_of(params.paper, part)
                return check_objection(
                    reader.of(asker(route=part.label), part), "answer", text, gap, 1
                ).stored()
            case RepairBrief():
                route = f"repair of {brief.finding.id}"
                return repair(
                    asker(route=route), reader, brief, params.final_auditors, params.last_key
                ).stored()
            case ReportBrief():
                return draft_report(reader.at(asker(route="report"), 1), brief).stored()

    def taken_over(self, key: str, brief: Brief, ended: Mapping[str, Finished], weight: int = 0) -> Lane:
        """The lane with an earlier run's jobs. As after `producer retry`, unfinished checks are redone."""
        kept = {name: ending for name, ending in ended.items() if not ending.failure}
        for name in unfinished_checks(partial(self._run, brief), kept) if kept else ():
            kept[name] = kept[name].model_copy(update={"superseded": True})
        return lane_for(key, brief, kept, weight)

    def result_of(self, lane: Lane) -> Json | None:
        """The lane's result, if the jobs that it carries leave nothing to buy."""
        step = replay(self.script(lane), carried) if (carried := carried_by(lane.brief)) else None
        return step.result if isinstance(step, Closed) else None
