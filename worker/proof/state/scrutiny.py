"""The hunt and the panel of one text, and what they come to."""

from enum import StrEnum
from operator import not_

from pydantic import Field

from models.frozen import Frozen
from worker.proof.state.citations import outside_results
from worker.proof.state.obstacles import Docket, Obstacle, of_gap
from worker.proof.state.records import Audit, Certificate, Examination, Gap, Hunt, OutsideResult, Panel


class AuditOutcome(StrEnum):
    PASSED = "passed"
    REJECTED = "rejected"
    INCONCLUSIVE = "inconclusive"  # Nothing is known to be wrong, but some check gave no clean answer.


class Scrutiny(Frozen):
    """The panel and the hunt of one text. None stands for a part that has not come back yet."""

    panel: Panel | None = None
    hunt: Hunt | None = None
    inherited: tuple[Gap, ...] = Field(default=(), exclude_if=not_)  # Raised by an audit before this one.

    @property
    def audits(self) -> tuple[Audit, ...]:
        return self.panel.audits if self.panel else ()

    @property
    def certificates(self) -> tuple[Certificate, ...]:
        return self.hunt.certificates if self.hunt else ()

    @property
    def doubted(self) -> list[str]:
        """The outside results that nobody has confirmed."""
        return [each.name for each in self.outside if not each.source.confirmed]

    @property
    def outside(self) -> tuple[OutsideResult, ...]:
        return outside_results(self.panel) if self.panel else ()

    @property
    def obstacles(self) -> list[Obstacle]:
        """What stands against the text. A counterexample to the statement is what a disproof claims."""
        if self.panel is None:
            return []
        text = self.panel.candidate
        inherited = (of_gap(gap, text) for gap in self.inherited if gap.stands)
        return [*Docket([Examination(written=text, hunt=self.hunt)], [self.panel]).against(text), *inherited]

    @property
    def outcome(self) -> AuditOutcome | None:
        if self.panel is None or self.hunt is None:
            return None
        obstacles = self.obstacles
        objected = self.panel.objections or any(gap.stands for gap in self.inherited)
        if objected or any(each.confirmed for each in obstacles):
            return AuditOutcome.REJECTED
        if self.panel.passed and not obstacles and not self.hunt.fault:
            return AuditOutcome.PASSED
        return AuditOutcome.INCONCLUSIVE

    @property
    def conditional(self) -> bool:
        """Whether it passed only given those outside results."""
        return self.outcome is AuditOutcome.PASSED and bool(self.doubted)
