"""The audit of a paper as far as it has come. Reviews and views both read it from here."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from models.frozen import Json
from worker.kinds.audit.paper.earlier import raised_in
from worker.kinds.audit.paper.graph import relied_on
from worker.kinds.audit.paper.params import PaperParams
from worker.kinds.audit.paper.parts import PaperMap, Part, PartKind
from worker.kinds.audit.paper.repairs import Repair, RepairBrief, changed
from worker.kinds.audit.paper.reporting import ReportBrief, ReportDraft, Reported
from worker.kinds.audit.paper.responses import Rulings, findings_in
from worker.kinds.audit.paper.standings import FAULTS, Standing, Standings
from worker.kinds.audit.paper.text import numbers
from worker.proof.replies.sections import fingerprint
from worker.proof.state.records import Gap, Ruling
from worker.proof.state.scrutiny import AuditOutcome, Scrutiny

REPORT = "report-"  # How the key of a report's lane begins.
_GRAVITY = (Ruling.FATAL, Ruling.UPHELD, Ruling.REPAIRABLE, Ruling.UNCHECKED, Ruling.DISMISSED)


@dataclass(frozen=True)
class Found:
    """A finding in its part."""

    part: Part
    gap: Gap
    lines: tuple[int, ...]  # Of the paper. Empty if it concerns the part as a whole.


@dataclass(frozen=True)
class Repaired:
    """A proposed repair, and where the parts that were audited with it stand."""

    repair: Repair
    chart: PaperMap  # Of the changed paper.
    standings: Standings

    @property
    def objections(self) -> list[Gap]:
        return [
            gap for key in self.repair.audits for gap in self.standings.findings(key).values() if gap.stands
        ]

    @property
    def passed(self) -> bool:
        """Whether the changed parts pass, whatever else they rest on."""
        return bool(self.repair.changes) and all(map(self.standings.holds_by_itself, self.repair.audits))


class PaperState:
    def __init__(self, params: PaperParams, results: Mapping[str, Json]) -> None:
        """`results` are those of the closed lanes."""
        self.params, self.results, self.chart = params, results, params.chart
        lanes = {key: each.lane for key, each in params.assignments.items() if each.lane in results}
        self.audits = {key: Scrutiny.model_validate(results[lane]) for key, lane in lanes.items()}
        weighed = (each.lane for each in params.responses if each.lane in results)
        self.rulings = Rulings(
            params.responses, {lane: Gap.model_validate(results[lane]) for lane in weighed}
        )
        self.standings = Standings(self.chart, self.audits, self.rulings)

    @cached_property
    def scope(self) -> list[Part]:
        """The parts that the run is about."""
        parts = self.chart.parts
        if self.params.label is None:
            return [part for part in parts.values() if part.text or part.is_claim]
        return [parts[key] for each in self.params.labelled for key in self.standings.beneath(each.key)]

    @property
    def owed(self) -> list[Part]:
        return [part for part in self.scope if part.text and part.key not in self.audits]

    @property
    def outcome(self) -> AuditOutcome | None:
        """That of the whole paper, once every audit has come back."""
        if self.owed or not self.scope:
            return None
        standings = {self.standings.of(part.key) for part in self.scope}
        if standings & {Standing.REJECTED, Standing.CIRCULAR}:
            return AuditOutcome.REJECTED
        open_ = self.params.label is not None and Standing.CONJECTURED in standings
        doubtful = standings & {*FAULTS, Standing.UNSUPPORTED, Standing.CONDITIONAL, None}
        return (
            AuditOutcome.INCONCLUSIVE
            if doubtful or open_ or self.params.paper.unread
            else AuditOutcome.PASSED
        )

    @cached_property
    def findings(self) -> list[Found]:
        """All of them: first those that stand, by how grave they are and how much falls with them."""
        found = []
        for part in self.scope:
            gaps = self.standings.findings(part.key).values()
            lines = self.chart.paper.excerpt_lines(part.text) if gaps else []
            for gap in gaps:
                own = (lines[at - 1] for at in sorted(numbers(gap.spans)) if at <= len(lines))
                found.append(Found(part, gap, tuple(line for line in own if line > 0)))
        falling = {key: len(self.standings.falls_with(key)) for key in {each.part.key for each in found}}

        def rank(each: Found) -> tuple[object, ...]:
            gap, weight = each.gap, falling[each.part.key] if each.gap.stands else 0
            return (
                not gap.stands,
                _GRAVITY.index(gap.ruling),
                -weight,
                not each.part.is_claim,
                each.part.start,
            )

        return sorted(found, key=lambda each: (*rank(each), each.lines))

    @cached_property
    def by_id(self) -> dict[str, Found]:
        return {each.gap.id: each for each in reversed(self.findings)}

    @property
    def to_report(self) -> list[Found]:
        return [each for each in self.findings if each.gap.ruling is not Ruling.DISMISSED]

    def where(self, found: Found) -> str:
        """A finding's place as a reader of the printed paper would look for it."""
        paper, line = self.chart.paper, next(iter(found.lines), found.part.start)
        sections = (
            each.name for each in reversed(paper.outline.sections) if each.lines[0] <= line <= each.lines[1]
        )
        section, name = next(sections, ""), found.part.name
        if not found.part.marked:
            name = section or ("The opening text" if paper.outline.sections else "The text")
        elif section and not any(map(str.isdigit, name)):  # Its number is not known, or it has none.
            name += f" in {section}"
        return name + (f", page {paper.page_of(line)}" if paper.pages else "")

    @property
    def report_lane(self) -> str:
        """It stays the same when a response clears a finding, so that no new draft is bought for that."""
        ids = {
            name
            for part in self.scope
            if part.key in self.audits
            for name in findings_in(self.audits[part.key])
        }
        return REPORT + fingerprint(" ".join((self.params.paper.text, self.params.label or "", *sorted(ids))))

    @property
    def report_brief(self) -> ReportBrief:
        def reported(each: Found) -> Reported:
            falls = (self.chart.parts[key] for key in self.standings.falls_with(each.part.key))
            names = tuple(part.name for part in falls if part.marked and each.gap.stands)
            quotation = "\n".join(self.chart.paper.lines[at - 1] for at in each.lines)
            return Reported(gap=each.gap, where=self.where(each), quotation=quotation, falls=names)

        return ReportBrief(findings=tuple(map(reported, self.to_report)))

    @property
    def report(self) -> ReportDraft:
        return ReportDraft.model_validate(self.results.get(self.report_lane, {}))

    def repaired(self, lane: str) -> Repaired:
        repair = Repair.model_validate(self.results[lane])
        chart, _ = changed(self.chart, repair.changes, self.params.last_key)
        # The passages of running text may have other keys now, and no claim rests on one.
        kept = {part.key: self.audits[part.key] for part in chart.statements if part.key in self.audits}
        return Repaired(repair, chart, Standings(chart, kept | repair.audits, self.rulings))

    def repairs_of(self, finding: str) -> list[Repaired]:
        lanes = (lane for name, lane in self.params.repair_lanes if name == finding and lane in self.results)
        return list(map(self.repaired, lanes))

    def repair_brief(self, finding: str) -> RepairBrief:
        found, users = self.by_id[finding], defaultdict(list)
        for part in (each for each in self.scope if each.kind is PartKind.STATEMENT):
            relied = relied_on(self.audits.get(part.key, Scrutiny()))
            for key in {*relied, *(part.uses or ()), *self.chart.cited(part.text)}:
                users[key].append(part.key)
        before = next(reversed(self.repairs_of(finding)), None)
        return RepairBrief(
            part=found.part.key,
            finding=found.gap,
            raised=tuple(
                raised_in(self.chart, found.part, findings_in(self.standings.audits[found.part.key]).values())
            ),
            users={key: tuple(each) for key, each in users.items()},
            faulty=tuple(part.key for part in self.scope if self.standings.of(part.key) in FAULTS),
            tried=tuple(change.text for change in before.repair.changes) if before else (),
            failures=tuple(gap.text for gap in before.objections) if before else (),
        )
