"""Outside results: where they stand in the user's references, and whether a panel confirmed them."""

import re
from collections.abc import Iterable, Sequence

from worker.proof.replies.words import word
from worker.proof.state.records import Audit, Candidate, OutsideResult, Panel, Source

AROUND = 1_500  # Characters shown on each side of a quotation: room for its theorem and standing hypotheses.
MIN_CLUE = 6  # Characters. A shorter name could be found in any paper.
MIN_WORDING = 20  # Characters. A shorter statement is no better evidence than a name.


def _find(clues: Iterable[str], references: str, least: int) -> re.Match[str] | None:
    patterns = (
        r"\s+".join(map(re.escape, clue.rstrip(". ").split())) for clue in clues if len(clue) >= least
    )
    return next(filter(None, (re.search(each, references, re.IGNORECASE) for each in patterns if each)), None)


def passage(result: OutsideResult, references: str) -> str:
    """The references around a result's quotation, or else around its statement or its name."""
    found = _find((result.quotation, result.statement, result.name), references, MIN_CLUE)
    return references[max(0, found.start() - AROUND) : found.end() + AROUND] if found else ""


def _same(name: str, result: OutsideResult) -> bool:
    return word(name) in word(result.name) or word(result.name) in word(name)


def outside_results(panel: Panel) -> tuple[OutsideResult, ...]:
    """The text's outside results as a panel left them. One stays standard only if no auditor doubts it."""
    if panel.outside is not None:
        return panel.outside
    return _in_doubt(panel.candidate.outside, (name for audit in panel.audits for name in audit.doubted))


def all_named(panel: Panel, more: Sequence[OutsideResult] = ()) -> list[OutsideResult]:
    """The panel's outside results, with those that only an auditor has named in confirming them."""
    names = {word(each.name) for each in more}
    results = [*more, *(each for each in outside_results(panel) if word(each.name) not in names)]
    for name in (name for audit in panel.audits for name in audit.recalled):
        if not any(_same(name, each) for each in results):
            results.append(OutsideResult(name=name, source=Source.STANDARD))
    return results


def with_doubts(
    text: Candidate, audits: Iterable[tuple[Candidate, Audit]], inherited: Iterable[str] = ()
) -> Candidate:
    """The text with all that was ever doubted as unverified, so that a panel's silence cannot confirm it.

    `audits` are those of any text, and the `inherited` doubts those of earlier runs. A doubt from another
    text counts only for a result that this one lists.
    """
    doubts = [(name, audited.version == text.version) for audited, audit in audits for name in audit.doubted]
    doubts += ((name, False) for name in inherited)
    names = (name for name, own in doubts if own or any(_same(name, result) for result in text.outside))
    return text.model_copy(update={"outside": _in_doubt(text.outside, names)})


def _in_doubt(listed: Sequence[OutsideResult], names: Iterable[str]) -> tuple[OutsideResult, ...]:
    doubted = {word(name): name for name in names}.values()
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

    An unverified result that nobody doubts is confirmed if it stands there word for word, or if all vouch
    for it. That its name stands there confirms nothing. A quotation may say less than is claimed for it, so
    a doubt counts against that too.
    """

    def source(result: OutsideResult) -> Source:
        doubted = any(_same(name, result) for audit in panel.audits for name in audit.doubted)
        if doubted and result.source is Source.REFERENCE:
            return Source.UNVERIFIED
        if result.source.confirmed or doubted:
            return result.source
        if _find((result.quotation, result.statement), references, MIN_WORDING):
            return Source.REFERENCE
        if result.source is Source.UNVERIFIED and all(
            result.name in audit.confirmed for audit in panel.audits
        ):
            return Source.REFERENCE if references or library else Source.STANDARD
        return result.source

    results = tuple(each.model_copy(update={"source": source(each)}) for each in outside_results(panel))
    return panel.model_copy(update={"outside": results})
