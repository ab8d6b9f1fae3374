"""The method of a paper's audit: write or transcribe, map, judge all parts, hear the author, and report."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from models.errors import UserError
from models.frozen import Json
from models.jobs import Call, Finished, ToolRun
from models.spec import RunSpec
from worker.kinds.audit.paper.earlier import EARLIER, Earlier
from worker.kinds.audit.paper.params import PaperParams
from worker.kinds.audit.paper.preparing import Mapper, Results, Wanted, with_transcript
from worker.kinds.audit.paper.scripts import AnswerBrief, PartBrief, Scripts, WriteBrief, carried_by
from worker.kinds.audit.paper.state import PaperState
from worker.kinds.audit.paper.writing import WRITING, Manuscript, paper_of, with_match
from worker.planning.contract import Amendment, Closed, Conclusion, Lane, Progress
from worker.planning.steps import replay, unfinished_checks
from worker.proof.roles import turns
from worker.proof.state.scrutiny import AuditOutcome


class _Unopened(Exception):
    """Unwinds a review at the first lanes that have no results yet."""

    def __init__(self, lanes: Wanted) -> None:
        super().__init__()
        self.lanes = lanes


def mapped(spec: RunSpec, params: PaperParams, earlier: Earlier, results: Results) -> PaperParams:
    """The run with its map, and a note on each part of whether anything is left to buy for it."""
    params = Mapper(params, earlier).mapped(results)
    scripts, assignments = Scripts(spec, params), dict(params.assignments)
    for key, each in params.assignments.items():
        ended = {} if each.past is None else earlier.audits[each.past].endings
        lane = scripts.taken_over(each.lane, PartBrief(key=key, assignment=each), ended)
        assignments[key] = each.model_copy(update={"reused": scripts.result_of(lane) is not None})
    params = params.amended(assignments=assignments)
    return with_match(params) if params.commission else params


class _Review:
    def __init__(self, spec: RunSpec, params: PaperParams, scripts: Scripts, progress: Progress) -> None:
        self._spec, self._params, self._scripts, self._progress = spec, params, scripts, progress
        self._closed = progress.results()

    @cached_property
    def _earlier(self) -> Earlier:
        return Earlier.model_validate(self._progress.item(EARLIER, 0) if self._params.takes_over else {})

    def _results(self, wanted: Wanted) -> dict[str, Json]:
        if owed := {key: brief for key, brief in wanted.items() if key not in self._closed}:
            raise _Unopened(owed)
        return {key: self._closed[key] for key in wanted}

    def _lanes(self, wanted: Wanted) -> Iterator[Lane]:
        params = self._params
        shown = min(params.window, len(params.paper.text))
        for key, brief in wanted.items():
            ended, calls = self._earlier.lanes.get(key, {}), 1
            if isinstance(brief, PartBrief):
                past, calls = brief.assignment.past, 1 + brief.assignment.seats
                ended = {} if past is None else self._earlier.audits[past].endings
            yield self._scripts.taken_over(key, brief, ended, calls * shown)

    def _hear_the_author(self, state: PaperState) -> None:
        """Each answer is weighed after those before it, so that a checker sees what was ruled last."""
        for response in (each for each in self._params.responses if each.answer):
            found = state.by_id.get(response.finding)
            if found and response.lane not in self._closed and not state.rulings.clears(response.finding):
                gap = found.gap.model_copy(update={"answer": response.answer})
                self._results({response.lane: AnswerBrief(key=found.part.key, finding=gap)})
        for finding, lane in self._params.repair_lanes:
            if lane not in self._closed and finding in state.by_id:
                self._results({lane: state.repair_brief(finding)})

    def _next(self) -> Amendment | Conclusion:
        params = self._params
        if params.commission and not params.paper.text:
            written = Manuscript.model_validate(self._results({WRITING: WriteBrief()})[WRITING])
            if not written.source:
                return Conclusion(outcome=AuditOutcome.INCONCLUSIVE)
            return Amendment(params.amended(paper=paper_of(written.source, params.commission)).stored())
        if params.pictures and not params.transcribed:
            return Amendment(with_transcript(params, self._results).stored())
        if not params.parts:
            if not (params := mapped(self._spec, params, self._earlier, self._results)).parts:
                raise UserError("The paper has no text to audit.")
            return Amendment(params.stored())
        state = PaperState(params, self._closed)
        if not state.scope:
            raise UserError(f"The paper has no result called {params.label!r}. Audit it without --label.")
        owed = {part.key: params.assignments[part.key] for part in state.owed}
        self._results({each.lane: PartBrief(key=key, assignment=each) for key, each in owed.items()})
        self._hear_the_author(state)
        if state.report_lane not in self._closed and not params.from_excerpts:
            self._results({state.report_lane: state.report_brief})
        return Conclusion(outcome=state.outcome)

    def step(self) -> Iterable[Lane] | Amendment | Conclusion:
        try:
            return self._next()
        except _Unopened as unopened:
            return self._lanes(unopened.lanes)


class PaperPlanner:
    digest = staticmethod(turns.digest)

    def __init__(self, spec: RunSpec) -> None:
        self._spec, self._params = spec, PaperParams.model_validate(spec.params)
        self._scripts = Scripts(spec, self._params)

    def review(self, progress: Progress) -> Iterable[Lane] | Amendment | Conclusion:
        return _Review(self._spec, self._params, self._scripts, progress).step()

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Sequence[Call | ToolRun] | Closed:
        return replay(self._scripts.script(lane), carried_by(lane.brief) | dict(done))

    def unfinished_checks(self, lane: Lane, done: Mapping[str, Finished]) -> set[str]:
        # The paper is mapped by now, so a new draft or transcript would go unread.
        if lane.key.startswith("page-") or (lane.key == WRITING and self._params.paper.text):
            return set()
        return (
            unfinished_checks(self._scripts.script(lane), carried_by(lane.brief) | dict(done)) & done.keys()
        )
