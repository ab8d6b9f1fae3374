"""The results that a paper has proved by the time that it states another."""

import re
from collections import defaultdict

from producer.inputs.paper.outline import outline_of, wordings
from worker.documents.documents import Document
from worker.documents.tex.labels import LABEL
from worker.proof.outline.lookup import find_statement
from worker.proof.outline.marks import Kind
from worker.proof.outline.records import Marked, Offered, Outline
from worker.proof.outline.words import kind_of, word_in
from worker.proof.state.soundness import sound

_FRAME = re.compile(r"\A\s*\\begin\{[^{}]*\}(?:\[[^][]*\])?|\\end\{[^{}]*\}\s*\Z")


def _words(statement: str) -> str:
    return "".join(LABEL.sub("", _FRAME.sub("", statement)).split())


def _enclosing(outline: Outline) -> dict[Marked, set[Marked]]:
    """By each statement, those in whose proofs it stands."""
    starting = defaultdict(list)
    for each in outline.statements:
        starting[each.statement[0][0]].append(each)
    found: dict[Marked, set[Marked]] = defaultdict(set)
    for outer in outline.statements:
        for line in (line for first, last in outer.proofs for line in range(first + 1, last + 1)):
            for inner in starting.get(line, ()):
                found[inner] |= {outer} - {inner}
    return found


def _uses(outline: Outline, enclosing: dict[Marked, set[Marked]]) -> dict[str, set[str]]:
    """By the index of each statement, those that it or its proofs point into, and its proved steps."""
    index = {each: str(number) for number, each in enumerate(outline.statements)}
    holders = defaultdict(list)
    for each in outline.statements:
        for line in {
            line for first, last in (*each.statement, *each.proofs) for line in range(first, last + 1)
        }:
            holders[line].append(each)
    uses: dict[str, set[str]] = {number: set() for number in index.values()}
    for line, target in outline.references:
        around = {outer for each in holders[target] for outer in enclosing[each]}
        for user in holders[line]:
            used = (each for each in holders[target] if each not in around and each not in enclosing[user])
            uses[index[user]] |= {
                index[each] for each in used if each != user and user not in enclosing[each]
            }
    for inner in (each for each in outline.statements if each.proofs):
        for outer in enclosing[inner]:
            uses[index[outer]].add(index[inner])
    return uses


def earlier_results(document: Document, label: str) -> dict[Marked, str]:
    """Each with its text, in reading order. None says the same as the result of this label, or rests on it,
    on anything unproved or on a circle. Nor is any a step inside some other result's proof.
    """
    outline, texts = outline_of(document), wordings(document)
    target, enclosing = find_statement(outline, label, document.name), _enclosing(outline)
    uses, words = _uses(outline, enclosing), _words(texts[target])
    (first, last), *_ = target.statement
    restated = {at for line, at in outline.references if line == first and not first <= at <= last}

    def holds(each: Marked) -> bool:
        same = _words(texts[each]) == words or not set(each.proofs).isdisjoint(target.proofs)
        # A statement with no proof, whose first line points at another, may only say that one again.
        same |= not target.proofs and any(
            each.statement[0][0] <= at <= each.statement[0][1] for at in restated
        )
        return not same and (bool(each.proofs) or each.offered in (Offered.QUOTED, Offered.DEFINITION))

    founded = set(sound(uses, {str(number) for number, each in enumerate(outline.statements) if holds(each)}))
    return {
        each: texts[each]
        for number, each in enumerate(outline.statements[: outline.statements.index(target)])
        if str(number) in founded and each.proofs and kind_of(word_in(each.name)) is Kind.CLAIM
        if enclosing[each] <= enclosing[target] and each not in enclosing[target]
    }
