"""An auditor's error rates and cost, for each number of passes that a proof must survive."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from models.billing.money import at_most, dollars, exact
from models.frozen import Json
from models.store.accounts import Totals
from producer.kinds.intervals import wilson
from producer.text.shares import percent, points
from worker.kinds.calibrate.planner import AuditedProof, CalibrationParams, pass_route
from worker.proof.state.citations import settled
from worker.proof.state.records import Candidate, Panel


@dataclass(frozen=True)
class Share:
    count: int
    of: int

    def fields(self) -> Json:
        rate = self.count / self.of if self.of else None
        low, high = wilson(self.count, self.of)
        return {"count": self.count, "of": self.of, "rate": rate, "low": low, "high": high}

    def __str__(self) -> str:
        if not self.of:
            return "not measured"
        low, high = wilson(self.count, self.of)
        return f"{self.count}/{self.of} = {percent(self.count / self.of)} ({points(low)}-{percent(high)})"


@dataclass(frozen=True)
class Figures:
    passes: int
    false_accepts: Share  # Of the flawed proofs whose audits could all be read.
    false_rejects: Share  # Of the correct ones.
    unread: int  # Proofs with an audit that could not be read. They are in neither rate.
    usd: Decimal
    usd_at_most: Decimal  # What unsettled calls may add.

    @property
    def cost(self) -> str:
        return dollars(self.usd) + (f" + {at_most(self.usd_at_most)}" if self.usd_at_most else "")

    def fields(self) -> Json:
        return vars(self) | {
            "false_accepts": self.false_accepts.fields(),
            "false_rejects": self.false_rejects.fields(),
            "usd": exact(self.usd),
            "usd_at_most": exact(self.usd_at_most),
        }


def _panel(proof: AuditedProof, passes: int) -> Panel:
    """The panel of a proof's first audits, so that a search's own rule decides."""
    return Panel(candidate=Candidate(text=""), audits=proof.audits[:passes])


def is_read(proof: AuditedProof, passes: int) -> bool:
    """Whether each of so many passes judged it. Counting those that one of them rejected would flatter."""
    return not any(audit.fault for audit in proof.audits[:passes])


def accepts(proof: AuditedProof, passes: int) -> bool:
    """Whether so many passes accept it. One that rests on a doubted result would not end a search."""
    panel = _panel(proof, passes)
    return panel.passed and not settled(panel, "").conditions


def figures(
    params: CalibrationParams, audited: Sequence[AuditedProof], by_route: Mapping[str | None, Totals]
) -> list[Figures]:
    rows = []
    for passes in range(1, params.passes + 1):
        read = [each for each in audited if is_read(each, passes)]
        accepted = [accepts(each, passes) for each in read if each.rating < params.pass_mark]
        refused = [not accepts(each, passes) for each in read if each.rating >= params.pass_mark]
        booked = [by_route[route] for route in map(pass_route, range(passes)) if route in by_route]
        rows.append(
            Figures(
                passes=passes,
                false_accepts=Share(sum(accepted), len(accepted)),
                false_rejects=Share(sum(refused), len(refused)),
                unread=len(audited) - len(read),
                usd=sum((totals.usd for totals in booked), Decimal(0)),
                usd_at_most=sum((totals.usd_at_most for totals in booked), Decimal(0)),
            )
        )
    return rows
