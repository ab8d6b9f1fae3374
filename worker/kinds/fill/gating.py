"""Sends the proofs of a group of files through the gate together."""

import hashlib
from collections.abc import Mapping, Sequence

from models.frozen import Frozen
from worker.kinds.fill.workload import Workload
from worker.proof.lean.bench import Bench
from worker.proof.lean.records import Proof
from worker.tools.lean.setup import LeanLimits
from worker.tools.lean.verdict import LeanVerdict


class ToGate(Frozen):
    group: int = 0
    proofs: dict[int, Proof] = {}  # By the number of the hole.

    @property
    def id(self) -> str:
        named = "".join(f"{number}:{proof.id}," for number, proof in sorted(self.proofs.items()))
        return f"{self.group}-{hashlib.sha256(named.encode()).hexdigest()[:32]}"


class Refusal(Frozen):
    proof: Proof
    reason: str


class Gated(Frozen):
    """The proofs that got through the gate together, and its verdict on the files that hold them."""

    group: int = 0
    kept: dict[int, Proof]
    refused: dict[int, Refusal] = {}
    verdict: LeanVerdict  # It has no declarations if even the original could not be checked.
    limits: LeanLimits = LeanLimits()


def gate(bench: Bench, work: Workload, asked: ToGate) -> Gated:
    """Gates all the proofs at once. If they break a file together, halving finds those to leave out."""

    def with_more(so_far: Gated | None, numbers: Sequence[int]) -> Gated:
        kept: Mapping[int, Proof] = so_far.kept if so_far else {}
        wanted = {**kept, **{number: asked.proofs[number] for number in numbers}}
        verdict = bench.gate(work.gate_request(asked.group, wanted))
        if verdict.declarations or not numbers:
            refused, limits = so_far.refused if so_far else {}, work.params.limits
            return Gated(group=asked.group, kept=wanted, refused=refused, verdict=verdict, limits=limits)
        so_far = so_far or with_more(None, [])
        if not so_far.verdict.declarations:  # The fault is the original's.
            return so_far
        if len(numbers) == 1:
            refusal = Refusal(proof=asked.proofs[numbers[0]], reason=verdict.complaint)
            return so_far.model_copy(update={"refused": so_far.refused | {numbers[0]: refusal}})
        blamed = {each for each in numbers if work.place(work.all_holes[each])[0] == verdict.file}
        numbers = sorted(numbers, key=blamed.__contains__)
        half = len(numbers) - len(blamed) if 0 < len(blamed) < len(numbers) else len(numbers) // 2
        return with_more(with_more(so_far, numbers[:half]), numbers[half:])

    return with_more(None, sorted(asked.proofs))
