"""What `--from` takes from earlier runs: their map, replies, objections and responses."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from models.errors import UserError
from models.frozen import Json
from models.spec import Kind, RunSpec
from models.store.stored_run import StoredRun
from producer.kinds.audit.paper.layout import PaperLayout
from producer.kinds.roles.earlier import Endings, check_stopped, endings, result_so_far
from producer.kinds.roles.prompts import with_included
from worker.kinds.audit.paper.earlier import EARLIER, Earlier, Hashes, PastAudit, Raised, raised_in
from worker.kinds.audit.paper.examining import Assignment
from worker.kinds.audit.paper.params import PaperParams, is_paper
from worker.kinds.audit.paper.parts import PaperMap
from worker.kinds.audit.paper.planner import PaperPlanner
from worker.kinds.audit.paper.responses import findings_in
from worker.kinds.audit.paper.scripts import PartBrief, lane_for
from worker.kinds.audit.paper.standings import Standings
from worker.kinds.audit.paper.state import PaperState
from worker.kinds.audit.paper.text import numbers
from worker.kinds.audit.referees import PROMPTS
from worker.proof.state.scrutiny import Scrutiny

# How the keys of all jobs of one hunt, or of one seat of a panel, begin.
_SEAT = re.compile(r"hunt-\w+|audit-\w+/[\w-]+|(?:inherited|source)-\w+/\w+")
_SEEN_BY_ALL = ("checklist", "references", "shelves", "lab")


def _changes(old: RunSpec, new: RunSpec) -> list[str]:
    """The words for all that has changed beside the paper, and that a verdict depends on."""
    changed = [name for name in _SEEN_BY_ALL if old.params.get(name) != new.params.get(name)]
    if with_included(PROMPTS, old.prompts) != with_included(PROMPTS, new.prompts):
        changed.append("prompts")
    # Adding the web only adds checks. Without it, what those have found would be lost.
    return changed + ["use of the web"] * bool(old.params.get("web") and not new.params.get("web"))


def _check(run: StoredRun, spec: RunSpec) -> None:
    run.check_not_deleted()
    if run.kind is not Kind.AUDIT or not is_paper(run.spec):
        raise UserError(
            f"--from needs a run of `producer audit PAPER`, and {run.id} is not one. Name another."
        )
    same = {model.throttle_key for model in run.spec.models.values()}
    real = (model for model in spec.models.values() if not model.simulated)
    if run.simulated and any(model.throttle_key not in same for model in real):
        raise UserError(f"{run.id} was simulated, so its verdicts mean nothing. Leave out --from.")


def _lineage(run: StoredRun) -> Iterator[StoredRun]:
    """The run, the one that it took over from, and so on, up to one that is gone."""
    with suppress(UserError):
        while not run.row.deleted_at:
            yield run
            if (earlier := PaperLayout.model_validate(run.material()).earlier) is None:
                return
            run = StoredRun.find(run.database, earlier)


def _within(ended: Endings, other: Endings) -> bool:
    """Whether the other has the same reply for each of these jobs."""
    return all(
        key in other and other[key].value.get("text") == job.value.get("text") for key, job in ended.items()
    )


class _Version:
    """One earlier run."""

    def __init__(self, run: StoredRun) -> None:
        self.run, self.params = run, PaperParams.model_validate(run.spec.params)
        self._planner = PaperPlanner(run.spec)

    @cached_property
    def inheritance(self) -> Earlier:
        return Earlier.model_validate(self.run.item(EARLIER, 0) if self.params.takes_over else {})

    @cached_property
    def ended(self) -> dict[str, Endings]:
        """By lane, its own jobs and those that it took over."""
        found = defaultdict[str, Endings](dict, self.inheritance.lanes)
        for each in self.params.assignments.values():
            if each.past is not None:
                found[each.lane] = self.inheritance.audits[each.past].endings
        for lane, jobs in endings(self.run, self._planner).items():
            found[lane] = found[lane] | jobs
        return found

    def origin(self, assignment: Assignment) -> str:
        return assignment.origin or f"{self.run.id}/{assignment.lane}"

    def check_stopped(self, new: PaperParams) -> None:
        """Only the replies about a part that has changed may be left waiting."""
        old, kept = self.params, set(new.paper.lines)
        changed = {
            each.lane
            for key, each in old.assignments.items()
            if not (
                new.pictures or kept >= {old.paper.lines[at - 1] for at in numbers(old.chart.parts[key].text)}
            )
        }
        check_stopped(self.run, self.run.stamps().keys() - changed)

    def audit(self, key: str, ended: Endings) -> Json:
        assignment = self.params.assignments[key]
        lane = lane_for(assignment.lane, PartBrief(key=key, assignment=assignment), {})
        return result_so_far(self._planner, lane, ended)

    def merged(self, key: str, versions: Sequence[Endings]) -> Endings:
        """One audit's jobs from the runs that have some, the newest first.

        A run that is resumed after another took over from it gets replies of its own. Two such never mix
        within a seat or a hunt, where a ruling would answer the wrong objection. The one that objects stays.
        """
        groups: dict[str, dict[int, Endings]] = defaultdict(lambda: defaultdict(dict))
        for number, ended in enumerate(versions):
            for name, job in ended.items():
                if not job.failure:
                    groups[seat[0] if (seat := _SEAT.match(name)) else name][number][name] = job
        looked_up = {name: job for ended in versions for name, job in ended.items() if not _SEAT.match(name)}

        def objections(ended: Endings) -> int:
            return len(Scrutiny.model_validate(self.audit(key, looked_up | ended)).obstacles)

        merged: Endings = {}
        for found in groups.values():
            rivals: list[Endings] = []
            for ended in sorted(found.values(), key=len, reverse=True):
                if not any(_within(ended, fuller) for fuller in rivals):
                    rivals.append(ended)
            merged |= max(rivals, key=objections) if len(rivals) > 1 else rivals[0]
        return merged


@dataclass
class _Gathered:
    """The audits and the objections of all versions, the newest first."""

    audits: list[PastAudit] = field(default_factory=list)
    raised: list[Raised] = field(default_factory=list)
    _origins: set[str] = field(default_factory=set)
    _findings: set[str] = field(default_factory=set)  # What a newer version has said of one is the last word.

    def add(
        self,
        chart: PaperMap,
        standings: Standings,
        audits: dict[str, tuple[Assignment, Endings]],
        *,
        reusable: bool,
        latest: bool,
    ) -> None:
        hashes = Hashes(chart)
        for key, (assignment, ended) in audits.items():
            part, scrutiny = chart.parts[key], standings.audits[key]
            found = findings_in(scrutiny)
            unseen = (gap for name, gap in found.items() if name not in self._findings)
            self.raised += raised_in(chart, part, unseen, latest=latest)
            self._findings |= found.keys()
            # A response can leave a seat with no verdict, which only a new audit can give.
            stuck = any(
                audit.incomplete and audit.gaps and audit.fault and not audit.objections
                for audit in scrutiny.audits
            )
            stuck &= any(gap.set_aside or gap.answer for gap in found.values())
            if reusable and ended and not stuck and assignment.origin not in self._origins:
                grounds, ids = hashes.grounds(part, scrutiny), tuple(found)
                self.audits.append(
                    PastAudit(
                        grounds=grounds, assignment=assignment, endings=ended, findings=ids, latest=latest
                    )
                )
            self._origins.add(assignment.origin)


def _gather(versions: Sequence[_Version], spec: RunSpec) -> _Gathered:
    by_origin, gathered = defaultdict(list), _Gathered()
    for version in versions:
        for each in version.params.assignments.values():
            by_origin[version.origin(each)].append(version.ended[each.lane])
    for version in versions:
        params, results, audits = version.params, version.run.results(), {}
        for key, each in params.assignments.items():
            ended = version.merged(key, by_origin[origin := version.origin(each)])
            if each.lane not in results or not _within(ended, version.ended[each.lane]):
                results[each.lane] = version.audit(key, ended)
            audits[key] = each.model_copy(update={"origin": origin}), ended
        state, reusable = PaperState(params, results), not _changes(version.run.spec, spec)
        gathered.add(state.chart, state.standings, audits, reusable=reusable, latest=version is versions[0])
        for lane in (lane for _, lane in reversed(params.repair_lanes) if lane in results):
            tried, name = state.repaired(lane), f"{version.run.id}/{lane}"
            audits = {
                key: (each.model_copy(update={"origin": f"{name}/{key}"}), version.ended[lane])
                for key, each in tried.repair.assignments.items()
            }
            gathered.add(tried.chart, tried.standings, audits, reusable=reusable, latest=False)
    return gathered


def take_over(run: StoredRun, spec: RunSpec, new: PaperParams) -> tuple[Earlier, list[str]]:
    """What the run and those before it hand on, and warnings about that."""
    _check(run, spec)
    versions, warnings = list(map(_Version, _lineage(run))), []
    for version in versions:
        version.check_stopped(new)
    mapped = [version for version in versions if version.params.parts]
    gathered, latest = _gather(mapped, spec), mapped[0].params if mapped else None
    if changed := " and the ".join(_changes(run.spec, spec)):
        warnings.append(
            f"No verdict of {run.id} is reused, and its objections are checked: the {changed} changed."
        )
    authors = {job.model for audit in gathered.audits for job in audit.endings.values() if job.model}
    if others := ", ".join(sorted(authors - spec.models.keys())):
        warnings.append(f"Verdicts by {others} are reused. Leave out --from to have them given anew.")
    lanes: dict[str, Endings] = {}
    for version in reversed(versions):
        shared = (lane for lane in version.ended if not lane.startswith(("part-", "repair-")))
        lanes |= {lane: lanes.get(lane, {}) | version.ended[lane] for lane in shared}
    responses = (each for version in reversed(versions) for each in version.params.responses)
    return Earlier(
        lines=tuple(latest.paper.lines) if latest else (),
        parts=latest.parts if latest and not latest.from_excerpts else (),
        last_key=max(version.params.last_key for version in versions),
        audits=tuple(gathered.audits),
        raised=tuple(gathered.raised),
        responses=tuple(dict.fromkeys(responses)),
        lanes=lanes,
    ), warnings
