"""Where each part of a paper stands, given the audits that have come back."""

from collections.abc import Mapping
from enum import StrEnum

from worker.kinds.audit.paper.graph import Graph
from worker.kinds.audit.paper.parts import PaperMap, Part, Support
from worker.kinds.audit.paper.responses import Rulings, findings_in
from worker.proof.outline.records import Offered
from worker.proof.state.records import Gap, Source, Status
from worker.proof.state.scrutiny import AuditOutcome, Scrutiny
from worker.proof.state.soundness import reached, sound, users_of


class Standing(StrEnum):
    PASSED = "passed"  # Its audit passed, and so did that of everything that it rests on.
    CONDITIONAL = "conditional"  # The same, given outside results that an auditor could not confirm.
    REJECTED = "rejected"
    CIRCULAR = "circular"
    UNPROVED = "unproved"  # A conjecture on which something rests.
    INCONCLUSIVE = "inconclusive"
    UNSUPPORTED = "unsupported"  # Nothing stands against its own proof, but it rests on one of the last four.
    CITED = "cited"  # Its auditors agree that it is quoted, and confirm it.
    CONJECTURED = "conjectured"  # They agree that the paper leaves it open, and nothing rests on it.


FAULTS = (Standing.REJECTED, Standing.CIRCULAR, Standing.UNPROVED, Standing.INCONCLUSIVE)
_HELD = (Standing.PASSED, Standing.CITED, Standing.CONJECTURED)
# What a pass means from an auditor who gives no status: its prompt says what the map takes the claim for.
_AS_MAPPED = {Offered.QUOTED: Status.UNCONFIRMED, Offered.CONJECTURED: Status.CONJECTURED}
_UNAUDITED = {Support.CITED: Standing.CITED, Support.ENCLOSED: Standing.PASSED}


def statuses_of(part: Part, scrutiny: Scrutiny) -> set[Status]:
    """What its auditors take a claim for. Its source settles what they could not confirm."""
    usual = _AS_MAPPED.get(part.offered, Status.OWN)
    said = {audit.status or usual for audit in scrutiny.audits} if part.is_claim else set()
    if any((each.name, each.source) == (part.name, Source.LITERATURE) for each in scrutiny.outside):
        return {Status.CONFIRMED if each is Status.UNCONFIRMED else each for each in said}
    return said


class Standings:
    def __init__(self, chart: PaperMap, audits: Mapping[str, Scrutiny], rulings: Rulings) -> None:
        """`audits` are by key, for the parts whose lanes have closed."""
        self._chart, self.audits = chart, {key: rulings.on(each) for key, each in audits.items()}
        self._statuses = {key: statuses_of(chart.parts[key], each) for key, each in self.audits.items()}
        conjectures = {key for key, said in self._statuses.items() if Status.CONJECTURED in said}
        self.graph = Graph(chart, self.audits, conjectures, rulings.on_gap)
        self._uses, self._users = self.graph.uses, users_of(self.graph.uses)
        self._order = {key: index for index, key in enumerate(self._uses)}
        self._own = {key: self._own_standing(chart.parts[key]) for key in self._uses}
        self._sound = set(sound(self._uses, {key for key, each in self._own.items() if each in _HELD}))
        self._fallen = reached(self._users, (key for key, each in self._own.items() if each in FAULTS))
        self._doubted = {key: self._doubts(key) for key in self.audits}
        self._conditional = reached(self._users, (key for key, each in self._doubted.items() if each))
        self._waived = {
            key: [gap.id for gap in self.findings(key).values() if gap.set_aside and gap.serious]
            for key in self._uses
        }
        self._by_leave = reached(self._users, (key for key, each in self._waived.items() if each))

    def _own_standing(self, part: Part) -> Standing | None:
        outcome = self.audits[part.key].outcome if part.key in self.audits else None
        statuses = self._statuses.get(part.key, set())
        if part.key in self.graph.circular and outcome is not AuditOutcome.REJECTED:
            return Standing.CIRCULAR
        if any(gap.stands for gap in self.graph.findings[part.key]):
            return Standing.REJECTED
        if not part.text:
            return _UNAUDITED.get(part.support or Support.UNPROVED, Standing.UNPROVED)
        if outcome is not AuditOutcome.PASSED:
            return Standing(outcome) if outcome else None
        if statuses == {Status.CONJECTURED}:
            return Standing.UNPROVED if self._users[part.key] else Standing.CONJECTURED
        if self.is_disputed(part.key):
            return Standing.INCONCLUSIVE
        quoted = Status.CONFIRMED in statuses and Status.UNCONFIRMED not in statuses
        return Standing.CITED if quoted else Standing.PASSED

    def _doubts(self, key: str) -> list[str]:
        names, unconfirmed = self.audits[key].doubted, Status.UNCONFIRMED in self._statuses[key]
        return [self._chart.parts[key].name, *names] if unconfirmed else names

    def _in_order(self, keys: set[str]) -> list[str]:
        return sorted(keys, key=self._order.__getitem__)

    def of(self, key: str) -> Standing | None:
        """A part's standing. None while its audit, or that of something beneath it, is unfinished."""
        if (own := self._own[key]) not in (Standing.PASSED, Standing.CITED):
            return own
        if key in self._sound:
            return Standing.CONDITIONAL if key in self._conditional else own
        return Standing.UNSUPPORTED if key in self._fallen else None

    def holds_by_itself(self, key: str) -> bool:
        """Whether its own audit passed outright, whatever it rests on."""
        return self._own[key] in _HELD and not self._doubted.get(key)

    def is_used(self, key: str) -> bool:
        return bool(self._users[key])

    def is_disputed(self, key: str) -> bool:
        """Whether only some of its auditors took it for open. Those have checked no proof of it."""
        statuses = self._statuses.get(key, set())
        return Status.CONJECTURED in statuses and len(statuses) > 1

    def support(self, part: Part) -> Support:
        statuses = self._statuses.get(part.key) or {_AS_MAPPED.get(part.offered, Status.OWN)}
        if part.support:
            return part.support
        if Status.OWN not in statuses and part.is_claim:
            return Support.CONJECTURE if Status.CONJECTURED in statuses else Support.CITED
        if part.proofs or not part.is_claim:
            return Support.PROVED
        if self._chart.enclosing(part):
            return Support.ENCLOSED
        return Support.IMMEDIATE if self._own[part.key] is Standing.PASSED else Support.UNPROVED

    def findings(self, key: str) -> dict[str, Gap]:
        """All that was ever found in a part, by id."""
        own = findings_in(self.audits[key]) if key in self.audits else {}
        return own | {gap.id: gap for gap in self.graph.findings[key]}

    def uses(self, key: str) -> list[str]:
        return self._in_order(self._uses[key])

    def beneath(self, key: str) -> list[str]:
        """The part and all that it rests on."""
        return self._in_order(reached(self._uses, [key]))

    def conditions(self, key: str) -> list[str]:
        """The outside results that could not be confirmed, in its proof or beneath it."""
        beneath = self.beneath(key) if key in self._conditional else ()
        return list(dict.fromkeys(name for each in beneath for name in self._doubted.get(each, ())))

    def set_aside(self, key: str) -> list[str]:
        """The ids of the objections that the user has set aside, in its proof or beneath it."""
        return (
            [one for each in self.beneath(key) for one in self._waived[each]] if key in self._by_leave else []
        )

    def blocked_by(self, key: str) -> list[str]:
        """The claims beneath it that have a fault of their own."""
        beneath = self.beneath(key) if key in self._fallen else ()
        return [each for each in beneath if each != key and self._own[each] in FAULTS]

    def falls_with(self, key: str) -> list[str]:
        """All that rests on it, if it has a fault of its own."""
        return self._in_order(reached(self._users, [key]) - {key}) if self._own[key] in FAULTS else []
