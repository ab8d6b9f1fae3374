"""Sends a file's proofs through the gate together."""

from collections.abc import Mapping, Sequence

from worker.kinds.fill.state import Gated
from worker.proof.lean.bench import Bench
from worker.proof.lean.holes import Hole, edited, edits
from worker.proof.lean.records import Proof


def gate(bench: Bench, source: str, holes: Sequence[Hole], proofs: Mapping[int, Proof]) -> Gated:
    """Gates all the proofs at once. If they break the file together, halving finds those to leave out."""

    def with_more(so_far: Gated | None, numbers: Sequence[int]) -> Gated:
        kept, refused = (so_far.kept, so_far.refused) if so_far else ({}, {})
        wanted = kept | {number: proofs[number] for number in numbers}
        verdict = bench.gate(source, edited(source, edits(holes, wanted)))
        if verdict.declarations or not numbers:
            return Gated(kept=wanted, refused=refused, verdict=verdict)
        so_far = so_far or with_more(None, [])
        if not so_far.verdict.declarations:  # The fault is the original's.
            return so_far
        if len(numbers) == 1:
            return so_far.model_copy(update={"refused": refused | {numbers[0]: verdict.complaint}})
        half = len(numbers) // 2
        return with_more(with_more(so_far, numbers[:half]), numbers[half:])

    return with_more(None, sorted(proofs))
