"""A list's problems, each with its outcome, evidence and cost."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from models.billing.money import exact
from models.frozen import Json
from models.store import accounts, runs
from models.store.stored_run import StoredRun

STATUSES = ("proved", "disproved", "unresolved", "running", "waiting", "paused", "failed", "cancelled")


@dataclass(frozen=True)
class ListEntry:
    member: StoredRun

    @property
    def number(self) -> str:
        """What its id adds to that of its list."""
        return self.member.id.removeprefix(f"{self.member.row.parent}.")

    @property
    def status(self) -> str:
        """Its outcome or else its state, as one of `STATUSES`."""
        member = self.member
        if member.state is runs.RunState.RUNNING and not (member.row.spent or member.row.held):
            return "waiting"
        return member.outcome or member.state

    @property
    def evidence(self) -> list[str]:
        return list(self._result.get("evidence", ()))

    @property
    def evidence_statement(self) -> list[str]:
        return list(self._result.get("evidence_statement", ()))

    @property
    def conditional(self) -> list[str]:
        """The outside results that a text passed under, although the problem is unresolved."""
        return [each["name"] for each in self._result.get("conditional", ())]

    @property
    def partial(self) -> str | None:
        """The final audit's verdict on its strongest partial result, if it has one."""
        return (self._result.get("partial") or {}).get("verdict")

    @property
    def reason(self) -> str | None:
        """Why it stopped, unless that is only because the list did."""
        reason = self.member.reason
        return None if reason == runs.WITH_ITS_LIST.format(self.member.row.parent) else reason

    @property
    def unsettled(self) -> Decimal:
        if not self.member.row.held:
            return Decimal(0)
        with self.member.database.read() as tx:
            return accounts.unsettled_bound(tx, self.member.row)

    @property
    def report(self) -> str:
        """The path of its report, from the list's folder."""
        return f"../{self.member.id}/report.html"

    @property
    def _result(self) -> Json:
        return self.member.result if self.member.state is runs.RunState.DONE else {}

    def fields(self) -> Json:
        member = self.member
        return {
            "name": member.title,
            "run": member.id,
            "state": member.state,
            "outcome": member.outcome,
            "evidence": self.evidence,
            "evidence_statement": self.evidence_statement,
            "conditional": self.conditional,
            "partial": self.partial,
            "reason": member.reason,
            "usd": exact(member.spent),
            "usd_at_most": exact(self.unsettled),
            "simulated": member.simulated,
            "report": self.report,
        }


def entries(run: StoredRun) -> list[ListEntry]:
    return [ListEntry(member) for member in run.members()]


def tally(found: list[ListEntry]) -> dict[str, int]:
    counts = Counter(entry.status for entry in found)
    return {name: counts[name] for name in STATUSES if counts[name]}
