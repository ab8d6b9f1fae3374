"""Gives each proof to the statements that it proves."""

import re
from bisect import bisect_left
from collections import defaultdict

from worker.proof.outline.marks import Block, Kind, Marks
from worker.proof.outline.targets import Targets
from worker.proof.outline.words import WORD

# What may stand between the references of one list, unlike "Theorem 1 assuming Lemma 2".
_LISTING = re.compile(
    rf"(?:[\W\d]|and|et|und|to|(?:{WORD}|corollarie)s?|\(\w{{1,4}}\)){{0,40}}", re.IGNORECASE
)


class _Matching:
    def __init__(self, text: str, marks: Marks, targets: Targets) -> None:
        self._text, self._pointers, self._targets = text, marks.pointers, targets
        self.proofs: dict[Block, list[Block]] = defaultdict(list)
        # Each of these is by the proof in which they lie, or None.
        self._waiting: dict[Block | None, list[Block]] = defaultdict(list)
        self._last: dict[Block | None, Block] = {}
        self._last_claim: dict[Block | None, Block] = {}  # Remarks and definitions may follow it.
        self._heading: Block | None = None
        self._position = 0

    def _referenced(self, block: Block) -> list[Block] | None:
        """The statements of the first list of references in a title. None if it has no reference."""
        first, last = (
            bisect_left(self._pointers, at, key=lambda each: each.span.start) for at in block.title
        )
        found, reach = [], None
        for pointer in self._pointers[first:last]:
            if (
                reach
                and reach < pointer.span.start
                and not _LISTING.fullmatch(self._text, reach, pointer.span.start)
            ):
                break
            found += self._targets.statements(pointer)
            reach = pointer.span.end
        return None if first == last else list(dict.fromkeys(found))

    def _is_open(self, block: Block) -> bool:
        proofs = self.proofs.get(block)
        return not proofs or proofs[-1].sketch or (proofs[-1].level > 0 and proofs[-1].end > self._position)

    def _owners(self, proof: Block, home: Block | None) -> list[Block]:
        if referenced := self._referenced(proof):
            return referenced
        for before in (self._last_claim.get(home), self._last.get(home)):
            if before and before.kind not in (Kind.PROOF, Kind.HEADING) and self._is_open(before):
                return [before]
        if referenced is not None:
            return []  # It proves something that is no statement, such as an equation.
        if named := [*filter(self._is_open, (self._heading and self._referenced(self._heading)) or ())]:
            return named
        waiting = self._waiting[home]
        while waiting and not self._is_open(waiting[-1]):
            waiting.pop()
        return waiting[-1:]

    def take(self, block: Block, home: Block | None) -> None:
        self._position, stated = block.start, block.repeats or block
        if block.kind is Kind.PROOF:
            for owner in self._owners(block, home):
                proofs = self.proofs[owner]
                if proofs and proofs[-1].level and proofs[-1].end >= block.end and not block.level:
                    proofs.pop()  # A section that is named for a proof has turned out to hold it.
                proofs.append(block)
        elif block.kind is Kind.CLAIM:
            self._waiting[home].append(stated)
        if block.kind is Kind.HEADING:
            self._heading = block
            if (
                (last := self._last.get(home))
                and last.level
                and last.end > block.start
                and last.kind is not Kind.HEADING
            ):
                return  # It divides a statement or a proof.
        if block.kind not in (Kind.REMARK, Kind.DEFINITION):
            self._last_claim[home] = stated
        self._last[home] = stated


def proofs_of(text: str, marks: Marks, targets: Targets) -> dict[Block, list[Block]]:
    """By each statement that has any, its proofs."""
    matching, around = _Matching(text, marks, targets), list[Block]()
    for block in marks.blocks:
        while around and around[-1].end <= block.start:
            around.pop()
        matching.take(block, around[-1] if around else None)
        around += [block] if block.kind is Kind.PROOF else []
    return matching.proofs
