"""Which holes a model works on next, and on what terms.

A hole's lane holds its whole conversation, and is opened again whenever its terms change or it may have more
money. In each round, every hole that goes on gets an equal share of what is left.
"""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from models.frozen import Frozen
from worker.kinds.fill.state import FillLane, FillState
from worker.planning.contract import UNAFFORDABLE, Lane
from worker.proof.lean.allowance import HAD_ITS_TURN
from worker.proof.lean.holes import Hole

LEAST_SHARE = Decimal(
    "1e-9"
)  # With no money left, each next call is still asked for, and so found unaffordable.


class Terms(Frozen):
    """What a hole's lane is told of the other lanes, whose results it cannot read."""

    refuted: tuple[str, ...] = ()  # Declarations that it could use, were they not false.
    lost: tuple[str, ...] = ()  # Those on which work has ended without a proof.
    objections: dict[str, str] = {}  # By the id of the proof.
    given: dict[int, str] = {}  # Answers that another hole has settled.
    proved: tuple[str, ...] = ()  # By automation.
    share: Decimal | None = None


@dataclass
class _Group:
    """What is known of the holes before one, in the files that it may import."""

    refuted: list[str] = field(default_factory=list)
    lost: set[str] = field(default_factory=set)
    proved: list[str] = field(default_factory=list)
    given: dict[int, str] = field(default_factory=dict)
    claimed: set[int] = field(default_factory=set)  # Blanks that an earlier hole may yet answer.


def hole_key(hole: Hole) -> str:
    return f"{FillLane.HOLE}/{hole.number}"


class Round:
    NAMED = 50  # In a prompt: the nearest of the theorems that automation has proved.

    def __init__(self, state: FillState, stamps: Mapping[str, str]) -> None:
        self._state, self._stamps, self._work = state, stamps, state.work
        self._chosen = {hole.number for hole in state.work.holes}
        self._limits = state.work.params.model_dump_json(include={"prover", "budget_each"})

    def _stamp(self, terms: Terms) -> str:
        named = self._limits + terms.model_dump_json(exclude={"share"})
        return hashlib.sha256(named.encode()).hexdigest()[:16]

    def _terms(self, hole: Hole, before: _Group) -> Terms:
        proof, own = self._state.found.get(hole.number), hole.site.command.declared
        return Terms(
            refuted=[name for name in before.refuted if name not in own],
            lost=sorted(before.lost) if proof else (),
            objections=self._state.objections[hole.number],
            given={
                each.number: before.given[each.number] for each in hole.blanks if each.number in before.given
            },
            proved=before.proved[-self.NAMED :],
        )

    def _goes_on(self, hole: Hole, terms: Terms) -> bool:
        result, stamp = self._state.results.get(hole.number), self._stamps.get(hole_key(hole), "")
        return not result or result.failure == HAD_ITS_TURN or not stamp.startswith(self._stamp(terms))

    def _of_group(self, group: int) -> Iterator[tuple[Hole, Terms]]:
        state, work, before = self._state, self._work, _Group()
        holes = [hole for hole in work.in_group(group) if hole.number in self._chosen]
        for hole in holes:  # Whichever hole brought an answer, the others keep to it.
            if hole.number in state.found and hole.number not in state.doubted:
                before.given |= state.found[hole.number].answers
        for hole in holes:
            number, declared = hole.number, hole.site.command.declared
            proof, result = state.found.get(number), state.results.get(number)
            settled = proof is not None and before.lost.isdisjoint(proof.rests_on)
            blanks = {each.number for each in hole.blanks} - before.given.keys()
            pending = bool(result and result.failure == UNAFFORDABLE) or not before.claimed.isdisjoint(blanks)
            if work.is_for_model(hole) and not (settled or state.is_refuted(hole) or before.claimed & blanks):
                terms = self._terms(hole, before)
                if proof and proof.answers:  # Its own, which it goes on giving.
                    terms = terms.model_copy(update={"given": {}})
                if self._goes_on(hole, terms):
                    pending = True
                    yield hole, terms
            if state.is_refuted(hole):
                before.refuted += declared
            elif pending or proof:
                before.claimed |= blanks
            if work.is_for_model(hole) and not (settled or pending):
                before.lost.update(declared)
            if proof and proof == state.automated.get(number) and not proof.rests_on:
                alone = len(work.siblings[work.place(hole)]) == 1 and not hole.site.command.rests_on
                before.proved += [hole.name] * (alone and hole.name != "example")

    def lanes(self, funds: Decimal | None) -> list[Lane]:
        """The lanes of the next round. `funds` is None for a model that costs nothing."""
        state = self._state
        unchecked = (group for group, gated in state.latest.items() if not gated.verdict.declarations)
        wanted = [
            each
            for group in sorted(self._work.groups.keys() - {*unchecked})
            for each in self._of_group(group)
        ]
        lanes = []
        for hole, terms in wanted:
            result, key = state.results.get(hole.number), hole_key(hole)
            if key in self._stamps and key not in state.closed:
                continue  # It is still open, after a crash between two batches of lanes.
            more = None if funds is None else max(funds / len(wanted), LEAST_SHARE)
            share = more and more + (result.usd if result else 0)
            brief = terms.model_copy(update={"share": share})
            lanes.append(Lane(key, brief.stored(), f"{self._stamp(terms)}/{share}"))
        return lanes
