"""What a fill stores, and how far it has come."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from models.frozen import Frozen, Json
from worker.proof.lean.holes import Hole, HoleKind, holes_of
from worker.proof.lean.records import Proof, ProverParams, Result
from worker.proof.roles.cast import Cast
from worker.tools.lean.reports import Survey
from worker.tools.lean.verdict import NAMELESS, UNEXAMINED, LeanVerdict

BOM = "\ufeff"
MAX_HOLES = 1_000
NAMED_AS_PROVED = 50  # In a prompt: the nearest of the theorems that automation has proved.


class FillLane(StrEnum):
    SURVEY = "survey"
    AUTOMATION = "automation"
    HOLE = "hole"
    UNAIDED = "unaided"  # A hole again, without the lemmas that stayed open.
    GATE = "gate"


class FillOutcome(StrEnum):
    FILLED = "filled"
    INCOMPLETE = "incomplete"


def for_lean(raw: str) -> str:
    """A file's text as Lean is given it."""
    return raw.removeprefix(BOM).replace("\r\n", "\n")


def survey_fault(name: str, survey: Survey) -> str | None:
    """Why no work on the file can begin."""
    if survey.complaint:
        return f"Fix {name} first. {survey.complaint}"
    if sum(len(command.holes) for command in survey.commands) > MAX_HOLES:
        return f"{name} has more than {MAX_HOLES:,} holes. Split it into smaller files."
    return None


class FillParams(Frozen):
    name: str  # Of the user's file.
    raw: str  # Its text, with any byte order mark and its own line ends.
    project: str | None = None
    survey: Survey | None = None  # If the producer could run Lean itself.
    cast: Cast | None = None  # None leaves the holes to automation alone.
    prover: ProverParams = ProverParams()


class Automated(Frozen):
    tactics: dict[int, str] = {}  # By the number of the hole.
    rests_on: dict[int, tuple[str, ...]] = {}  # As in `Proof`.


class Gated(Frozen):
    """The proofs that got through the gate together, and its verdict on the file that holds them."""

    kept: dict[int, Proof]
    refused: dict[int, str] = {}  # Why each of the others was left out.
    verdict: LeanVerdict


def gate_key(proofs: Mapping[int, Proof]) -> str:
    texts = {number: proof.model_dump_json(include={"tactic", "lemmas"}) for number, proof in proofs.items()}
    named = "".join(f"{number}{text}" for number, text in sorted(texts.items()))
    return f"{FillLane.GATE}/{hashlib.sha256(named.encode()).hexdigest()[:32]}"


@dataclass(frozen=True)
class FillState:
    params: FillParams
    # The results of the lanes, oldest first. One that failed has only a `failure`.
    closed: Mapping[str, Json]

    def _results(self, kind: FillLane) -> dict[str, Json]:
        of_kind = ((key, result) for key, result in self.closed.items() if key.partition("/")[0] == kind)
        return {key: result for key, result in of_kind if set(result) != {"failure"}}

    @property
    def failure(self) -> str | None:
        """The failure of a job without which the run cannot go on, if there is one."""
        return next((each["failure"] for each in self.closed.values() if set(each) == {"failure"}), None)

    @cached_property
    def source(self) -> str:
        return for_lean(self.params.raw)

    @cached_property
    def survey(self) -> Survey | None:
        stored = next(iter(self._results(FillLane.SURVEY).values()), None)
        return Survey.model_validate(stored) if stored else self.params.survey

    @cached_property
    def holes(self) -> list[Hole]:
        return holes_of(self.source, self.survey.commands) if self.survey else []

    @cached_property
    def automated(self) -> dict[int, Proof]:
        batches = map(Automated.model_validate, self._results(FillLane.AUTOMATION).values())
        return {
            number: Proof(tactic=tactic, rests_on=each.rests_on.get(number, ()))
            for each in batches
            for number, tactic in each.tactics.items()
        }

    def _by_hole(self, kind: FillLane) -> dict[int, Result]:
        stored = self._results(kind).items()
        return {int(key.partition("/")[2]): Result.model_validate(result) for key, result in stored}

    @cached_property
    def results(self) -> dict[int, Result]:
        """How a model's latest work ended on each hole that one has worked on, by its number."""
        return self._by_hole(FillLane.HOLE) | self._by_hole(FillLane.UNAIDED)

    def _declared_by(self, holes: Iterable[Hole]) -> set[str]:
        return {name for hole in holes for name in hole.site.command.declared}

    @cached_property
    def refuted(self) -> set[str]:
        """The declarations with a goal that fails on small values, or that a model holds to be false."""
        disputed = {number for number, result in self._by_hole(FillLane.HOLE).items() if result.disputed}
        return self._declared_by(
            hole for hole in self.holes if hole.site.counterexample or hole.number in disputed
        )

    def unproved(self, proofs: Mapping[int, Proof]) -> set[str]:
        """The declarations that are left with a hole, or whose proof rests on one that is."""
        names: set[str] = set()
        for hole in self.holes:  # A proof can use only what stands before it.
            proof = proofs.get(hole.number)
            if proof is None or names.intersection((*proof.rests_on, *hole.site.command.rests_on)):
                names.update(hole.site.command.declared)
        return names

    def gated(self, proofs: Mapping[int, Proof]) -> Gated | None:
        stored = self._results(FillLane.GATE).get(gate_key(proofs))
        return Gated.model_validate(stored) if stored else None

    @cached_property
    def found(self) -> dict[int, Proof]:
        """Every proof that the next gate is to see."""
        first = self.gated(self.automated)
        proofs = dict(first.kept if first else self.automated)
        for kind in (FillLane.HOLE, FillLane.UNAIDED):
            proofs |= {number: result.proof for number, result in self._by_hole(kind).items() if result.proof}
        return {number: proof for number, proof in proofs.items() if self.refuted.isdisjoint(proof.rests_on)}

    @cached_property
    def latest(self) -> Gated | None:
        """The last word of the gate, which is all that may be written out or called proved."""
        gates = [*self._results(FillLane.GATE).values()]
        return self.gated(self.found) or (Gated.model_validate(gates[-1]) if gates else None)

    @cached_property
    def refused(self) -> dict[int, str]:
        """Why a gate left a hole's proof out."""
        gates = map(Gated.model_validate, self._results(FillLane.GATE).values())
        return {number: why for each in gates for number, why in each.refused.items()}

    def for_model(self, gated: Gated) -> list[Hole]:
        if self.params.cast is None:
            return []
        return [hole for hole in self.holes if hole.kind is HoleKind.PROOF and hole.number not in gated.kept]

    def for_unaided_model(self) -> list[Hole]:
        """The holes whose proof rests on a lemma that stays open, as far as that is known yet."""
        if self.params.cast is None:
            return []
        unproved, tried = self.unproved(self.found), self._by_hole(FillLane.UNAIDED)
        by_model = {number: each.proof for number, each in self._by_hole(FillLane.HOLE).items() if each.proof}
        proofs, waiting = self.automated | by_model, list[Hole]()
        may_yet_be_proved: set[str] = set()
        for hole in self.holes:
            needs = unproved.intersection(proofs[hole.number].rests_on) if hole.number in proofs else set()
            if needs and hole.kind is HoleKind.PROOF and hole.number not in tried:
                if not needs <= may_yet_be_proved:
                    waiting.append(hole)
                may_yet_be_proved.update(hole.site.command.declared)
            elif may_yet_be_proved.intersection(hole.site.command.rests_on):
                may_yet_be_proved.update(hole.site.command.declared)
        return waiting

    @cached_property
    def _holed_lines(self) -> set[int]:
        return {hole.command_line for hole in self.holes}

    def proved_before(self, hole: Hole, gated: Gated) -> list[str]:
        """Theorems that the gate accepted, although the file still shows them with a `sorry`."""
        earlier = (each for each in gated.verdict.declarations if each.line < hole.command_line)
        proved = (each.name for each in earlier if each.line in self._holed_lines and not each.flaw)
        return [name for name in proved if name not in NAMELESS][-NAMED_AS_PROVED:]

    def declared_before(self, hole: Hole, names: set[str]) -> list[str]:
        earlier = (each for each in self.holes if each.command_line < hole.command_line)
        return sorted(names & self._declared_by(earlier))

    def outcome(self, gated: Gated) -> FillOutcome:
        """How the fill ends. A theorem that never had a hole may rest on an axiom: that is only reported."""
        verdict = gated.verdict
        if self.holes:
            complete = verdict.accepted and len(gated.kept) == len(self.holes)
        else:
            complete = all(each.name != UNEXAMINED for each in verdict.declarations)
        return FillOutcome.FILLED if complete else FillOutcome.INCOMPLETE
