"""Outside results: where they stand in the user's references, and whether a panel confirmed them."""

import re

from worker.proof.replies.sections import word
from worker.proof.state.records import OutsideResult, Panel, Source

AROUND = 1_500  # Characters shown on each side of a quotation: room for its theorem and standing hypotheses.
MIN_CLUE = 6  # Characters. A shorter name could be found in any paper.


def passage(result: OutsideResult, references: str) -> str:
    """The references around a result's quotation, or else around its statement or its name."""
    for clue in (result.quotation, result.statement, result.name):
        words = r"\s+".join(map(re.escape, clue.split()))
        if len(clue) >= MIN_CLUE and (found := re.search(words, references, re.IGNORECASE)):
            return references[max(0, found.start() - AROUND) : found.end() + AROUND]
    return ""


def _same(name: str, result: OutsideResult) -> bool:
    return word(name) in word(result.name) or word(result.name) in word(name)


def outside_results(panel: Panel) -> tuple[OutsideResult, ...]:
    """The author's word that a result is standard holds only if no auditor doubts it."""
    if panel.outside is not None:
        return panel.outside
    doubted = {word(name): name for audit in panel.audits for name in audit.doubted}.values()
    listed = panel.candidate.outside
    results = (
        result.model_copy(update={"source": Source.UNVERIFIED})
        if result.source is Source.STANDARD and any(_same(name, result) for name in doubted)
        else result
        for result in listed
    )
    unlisted = (name for name in doubted if not any(_same(name, result) for result in listed))
    return (*results, *(OutsideResult(name=name) for name in unlisted))


def settled(panel: Panel, references: str, *, library: bool = False) -> Panel:
    """The panel with its word on each outside result. `references` are those that its auditors read.

    An unverified result that nobody doubts is confirmed if they read of it there, or if all vouch for it.
    That its name stands somewhere in a `library` confirms nothing.
    """

    def source(result: OutsideResult) -> Source:
        doubted = any(_same(name, result) for audit in panel.audits for name in audit.doubted)
        if result.source is not Source.UNVERIFIED or doubted:
            return result.source
        if passage(result, references):
            return Source.REFERENCE
        if all(result.name in audit.confirmed for audit in panel.audits):
            return Source.REFERENCE if references or library else Source.STANDARD
        return Source.UNVERIFIED

    results = tuple(each.model_copy(update={"source": source(each)}) for each in outside_results(panel))
    return panel.model_copy(update={"outside": results})
