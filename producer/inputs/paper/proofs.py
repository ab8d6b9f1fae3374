"""Gives each proof to its statement, and says what the paper offers for those that get none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from models.naming import distinct
from producer.inputs.paper.blocks import PROOFS, STATEMENTS, Block, BlockKind, Span, innermost, word_in
from producer.inputs.paper.names import Names
from producer.inputs.paper.prose import LEAD_IN, is_cited, proofs_in_prose
from producer.inputs.paper.results import PaperResult
from producer.inputs.paper.source import PaperSource
from producer.inputs.tex.labels import LABEL
from worker.kinds.audit.standings import Support

_PROOF_OF = re.compile(
    r"\b(?:proofs?|preuve|démonstration|beweis)\b.{0,30}?\b(?:of|de|du|von|des)\b", re.I | re.S
)
_GRANTED = re.compile(r"\b(?:assuming|given|using|from|via|modulo|under|by|implies)\b")
_ANNOUNCES = re.compile(
    r"\b(?:now|ready|turn|finally|return|can)\b[^.]{0,40}\b(?:prove|proof of)\b[^\n]*\s*\Z", re.I
)
_GOES_ON = re.compile(
    r"\b(?:another|second|third|alternat|continu|part|case|bound|direction)|\(\w{1,4}\)", re.I
)
_RESTATES = re.compile(
    r"restat|again|revisit|repeat|formal|precise"
    r"|^[\W\s]*(?:[A-Za-z]+[ ~]?)?(?:\\\w*ref\*?\{[^{}]*\}|[\d.]+)\W*$",
    re.I,
)
_MERE_TITLES = ("proof", "statement")  # A heading that says no more starts no section.


@dataclass
class _Matching:
    source: PaperSource
    results: list[PaperResult]
    names: Names
    homes: dict[Block, Block | None]  # The proof in which each block lies.
    waiting: list[PaperResult] = field(default_factory=list)  # Stated so far, in order.
    section: Block | None = None

    def _cited_in(self, span: Span) -> list[PaperResult]:
        granted = _GRANTED.search(self.source.live, *span)
        return self.names.cited_in(Span(span.start, granted.start() if granted else span.end))

    def named_by(self, block: Block) -> list[PaperResult]:
        """The results that a title such as "Proof of Theorem 2" names."""
        of, title = _PROOF_OF.search(self.source.live, block.span.start, block.body), block.title
        if of is None and (block.kind is BlockKind.HEADING or _GRANTED.search(title) or "roof" in title):
            return []
        if cited := self._cited_in(Span(of.end() if of else block.span.start, block.body)):
            return cited
        if title in self.names.labelled:
            return [self.names.labelled[title]]
        words, open_ = title.lower(), [each for each in self.waiting if not each.proofs]
        titled = [
            each for each in open_ if len(each.block.title) > 3 and each.block.title.lower().strip() in words
        ]
        word = word_in(self.source.live[of.end() : block.body]) if of else ""
        alike = [each for each in open_ if each.block.word == word and not is_cited(self.source, each.block)]
        return titled[-1:] or (alike[:1] if "main" in words else alike[-1:])

    def owners(self, proof: Block, before: Block | None) -> list[PaperResult]:
        """The results that it proves. `before` is the last block beside it, less remarks and definitions."""
        beside = [each for each in self.waiting if self.homes[each.block] == self.homes[proof]]
        if proof.kind is BlockKind.SOLUTION:
            return [each for each in beside if each.block.kind is BlockKind.QUESTION][-1:] or beside[-1:]
        if named := self.named_by(proof):
            return named
        gap = before.span.end if before and before.kind is not BlockKind.HEADING else 0
        lead_in = _ANNOUNCES.search(self.source.live, max(gap, proof.span.start - LEAD_IN), proof.span.start)
        announced = self._cited_in(Span(*lead_in.span())) if lead_in else []
        if announced := [each for each in announced if not each.proofs]:
            return announced[:1]
        if beside and beside[-1].block is before:
            return beside[-1:]
        if self.section and (named := [each for each in self.named_by(self.section) if not each.proofs]):
            return named
        if before and before.kind is BlockKind.PROOF and _GOES_ON.search(proof.title):
            return [each for each in beside if before.span in each.proofs]
        open_ = (each for each in beside if not each.proofs and each.block.kind is BlockKind.CLAIM)
        return [each for each in open_ if not is_cited(self.source, each.block)][-1:]

    def unmarked(self, proof: Block, last: Block | None) -> PaperResult:
        """What a proof with no statement proves: the definition, example or paragraph before it."""
        if last and last.kind in (BlockKind.DEFINITION, BlockKind.REMARK):
            return PaperResult(last)
        live = self.source.live
        floor = min(last.span.end, proof.span.start) if last else self.source.body.start
        floor = last.body if last and last.kind is BlockKind.HEADING else floor
        start = max(floor, live.rfind("\n\n", floor, Span(floor, proof.span.start).trimmed(live).end))
        span = Span(start, proof.span.start).trimmed(live)
        return PaperResult(Block(BlockKind.CLAIM, span, start, "claim"))

    def match(self) -> None:
        stated = {result.block: result for result in self.results}
        before: dict[Block | None, Block] = {}
        last: Block | None = None
        sections = []
        for block in self.source.blocks:
            home = self.homes[block]
            if block in stated:
                self.waiting.append(stated[block])
            elif block.kind is BlockKind.HEADING and block.title.strip("*_.: ").lower() not in _MERE_TITLES:
                self.section = block
                sections.append((block, self.named_by(block)))
            elif block.kind in PROOFS:
                attached = last and last.kind is BlockKind.DEFINITION and last.label and not block.title
                adjacent = before.get(home) in stated
                owners = [] if attached and not adjacent else self.owners(block, before.get(home))
                if not owners and home is None:
                    self.results.append(owner := self.unmarked(block, last))
                    owners = [owner]
                for owner in owners:
                    owner.proofs.append(block.span)
            if block in stated or block.kind in PROOFS or block is self.section:
                before[home] = block
            if block.kind is not BlockKind.HEADING or block is self.section:
                last = block
        for section, named in sections:
            for result in named:
                if not any(each.proofs for each in self.results if result in (each, each.restates)):
                    result.proofs.append(section.span.trimmed(self.source.live))


def wording(source: PaperSource, block: Block) -> str:
    body = re.sub(r"\\end\s*\{[^{}]*\}\Z", "", source.live[block.body : block.span.end])
    return "".join(LABEL.sub("", body).split())


def _restatements(
    source: PaperSource, results: Sequence[PaperResult], names: Names
) -> Iterator[tuple[PaperResult, PaperResult, bool]]:
    """Each restatement, with the result that it restates, and whether it does so word for word.

    The same words may mean something else in another section, so they alone make no restatement.
    """
    first: dict[tuple[str, str], PaperResult] = {}
    for result in results:
        block, words = result.block, wording(source, result.block)
        cited = names.cited_in(Span(block.span.start, block.body)) if _RESTATES.search(block.title) else []
        titled = next((each for each in cited if each is not result), None)
        twin = first.setdefault((result.name, words), result) if block.number else None
        other = names.labelled.get(block.repeats) or titled or twin
        if other and other is not result and other.restates is None:
            yield result, other, words in ("", wording(source, other.block))


def _support(source: PaperSource, result: PaperResult, reworded: bool) -> Support:
    if result.proofs:
        return Support.PROVED
    if result.block.kind is BlockKind.QUESTION:
        return Support.CONJECTURE
    if reworded:
        return Support.IMMEDIATE
    if is_cited(source, result.block):
        return Support.CITED
    if result.parent:
        return Support.ENCLOSED
    return Support.IMMEDIATE if result.block.word == "corollary" else Support.UNPROVED


def find_results(source: PaperSource) -> list[PaperResult]:
    """The paper's results in reading order, each with its label, proofs, parent and support."""
    results = [PaperResult(block) for block in source.of_kind(*STATEMENTS)]
    names = Names(source, results)
    for result, other, same in _restatements(source, results, names):
        result.restates, result.support = other, Support.RESTATEMENT if same else result.support
    inner = ((Span(block.body, block.span.end), block) for block in source.of_kind(*PROOFS))
    around = innermost(inner, (block.span.start for block in source.blocks))
    homes = {block: around.get(block.span.start) for block in source.blocks}
    _Matching(source, results, names, homes).match()
    results.sort(key=lambda result: result.start)

    for result in results:
        if result.original is not result:
            result.original.proofs, result.proofs = sorted({*result.original.proofs, *result.proofs}), []
    outer = (each for each in results if each.block.kind is BlockKind.CLAIM and not homes.get(each.block))
    bare = [each for each in outer if not each.proofs and each.original is each]
    for result, span in proofs_in_prose(source, names, bare):
        result.proofs += [] if is_cited(source, result.block) else [span]
    owned = ((span, result) for result in results for span in result.proofs)
    parents = innermost(owned, (result.start for result in results))
    for result in results:
        parent = parents.get(result.start)
        result.parent = None if parent is result.original else parent
    pairs = ((each, each.restates) for each in results if each.restates and each.original is each)
    reworded = {one for pair in pairs if pair[0].proofs or pair[1].proofs for one in pair}
    labels = distinct(each.block.label or each.name for each in results)
    for result, label in zip(results, labels, strict=True):
        result.label = label
        if result.support is not Support.RESTATEMENT:
            result.support = _support(source, result, result in reworded)
    return results
