"""Where each result of a paper stands, given the audits that have come back."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

from models.frozen import Frozen
from worker.proof.state.citations import outside_results
from worker.proof.state.scrutiny import AuditOutcome, Scrutiny
from worker.proof.state.soundness import on_circles, reached, sound, users_of


class Support(StrEnum):
    """What a paper offers for a statement."""

    PROVED = "proved"
    IMMEDIATE = "immediate"  # A corollary or a rewording with no proof: it should follow from its `uses`.
    ENCLOSED = "enclosed"  # It stands unproved inside another result's proof, and is a step of that.
    RESTATEMENT = "restatement"  # It repeats another word for word, and its proofs count as that one's.
    CITED = "cited"  # From the literature. The auditors of each proof that uses it check the citation.
    CONJECTURE = "conjecture"  # Also a problem or a question that the paper does not solve.
    UNPROVED = "unproved"


class Standing(StrEnum):
    PASSED = "passed"  # Its audit passed, and so did that of everything that it rests on.
    CONDITIONAL = "conditional"  # The same, given outside results that an auditor could not confirm.
    REJECTED = "rejected"
    CIRCULAR = "circular"
    UNPROVED = "unproved"
    INCONCLUSIVE = "inconclusive"
    UNSUPPORTED = "unsupported"  # Nothing stands against its own proof, but it rests on one of the last four.
    CITED = "cited"


FAULTS = (Standing.REJECTED, Standing.CIRCULAR, Standing.UNPROVED, Standing.INCONCLUSIVE)


class ResultNode(Frozen):
    label: str
    uses: tuple[str, ...] = ()
    support: Support = Support.PROVED
    task: int | None = None  # Its place in the run's list of audits. None if it has no proof to audit.

    @property
    def lane(self) -> str | None:
        return None if self.task is None else lane_of(self.task)


def lane_of(task: int) -> str:
    return f"result-{task + 1}"


class Standings:
    def __init__(self, nodes: Sequence[ResultNode], closed: Mapping[str, Scrutiny]) -> None:
        """`closed` is by lane."""
        self._uses = {node.label: node.uses for node in nodes}
        self._users = users_of(self._uses)
        self._order = {label: index for index, label in enumerate(self._uses)}
        circular = on_circles(self._uses)

        def own(node: ResultNode) -> Standing | None:
            audit = closed[node.lane].outcome if node.lane and node.lane in closed else None
            if node.label in circular and audit is not AuditOutcome.REJECTED:
                return Standing.CIRCULAR
            if node.lane:
                return Standing(audit) if audit else None
            unaudited = {Support.CITED: Standing.CITED, Support.ENCLOSED: Standing.PASSED}
            return unaudited.get(node.support, Standing.UNPROVED)

        self._own = {node.label: own(node) for node in nodes}
        held = {label for label, each in self._own.items() if each in (Standing.PASSED, Standing.CITED)}
        self._sound = set(sound(self._uses, held))
        self._fallen = reached(self._users, (label for label, each in self._own.items() if each in FAULTS))
        panels = {node.label: closed[node.lane].panel for node in nodes if node.lane and node.lane in closed}
        self._doubted = {label: outside_results(panel) for label, panel in panels.items() if panel}
        self._conditional = reached(self._users, (label for label, each in self._doubted.items() if each))

    def of(self, label: str) -> Standing | None:
        """A result's standing. None while its audit, or that of something beneath it, is unfinished."""
        if (own := self._own[label]) is not Standing.PASSED:
            return own
        if label in self._sound:
            return Standing.CONDITIONAL if label in self._conditional else own
        return Standing.UNSUPPORTED if label in self._fallen else None

    def conditions(self, label: str) -> list[str]:
        """The outside results that could not be confirmed, in its proof or beneath it."""
        beneath = reached(self._uses, [label]) if label in self._conditional else ()
        doubted = (self._doubted.get(each, ()) for each in sorted(beneath, key=self._order.__getitem__))
        return list(dict.fromkeys(result.name for results in doubted for result in results))

    @property
    def only_conditional(self) -> bool:
        """Whether nothing but such outside results keeps the paper from passing."""
        return bool(self._conditional) and len(self._sound) == len(self._own)

    def blocked_by(self, label: str) -> list[str]:
        """The results beneath it that have a fault of their own."""
        beneath = reached(self._uses, [label]) - {label} if label in self._fallen else ()
        return sorted((each for each in beneath if self._own[each] in FAULTS), key=self._order.__getitem__)

    def falls_with(self, label: str) -> list[str]:
        """All that rests on it, if it has a fault of its own."""
        above = reached(self._users, [label]) - {label} if self._own[label] in FAULTS else ()
        return sorted(above, key=self._order.__getitem__)

    @property
    def outcome(self) -> AuditOutcome:
        """The outcome of the whole paper, once every audit has come back."""
        if {Standing.REJECTED, Standing.CIRCULAR} & set(self._own.values()):
            return AuditOutcome.REJECTED
        passed = len(self._sound) == len(self._own) and not self._conditional
        return AuditOutcome.PASSED if passed else AuditOutcome.INCONCLUSIVE
