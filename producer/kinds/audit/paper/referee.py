"""What goes into the referee's report: a model's draft, held to the findings that stand."""

import re
from collections.abc import Iterator, Sequence

from producer.kinds.audit.paper.letter import Letter, Point
from producer.kinds.audit.paper.letter.quoting import passage
from producer.kinds.audit.paper.patches import proposals
from producer.kinds.audit.paper.renumbering import reworded
from producer.kinds.audit.paper.verdicts import Verdicts, named
from worker.kinds.audit.paper.reporting import DraftPoint, Recommendation
from worker.kinds.audit.paper.responses import PROGRAM_FOLLOWS
from worker.kinds.audit.paper.standings import Standing
from worker.kinds.audit.paper.state import Found, PaperState
from worker.kinds.audit.paper.text import spans_of
from worker.proof.markdown import paragraphs
from worker.proof.outline.records import Lines
from worker.proof.replies.audit_reply import UNEXPLAINED
from worker.proof.roles.cast import Role
from worker.proof.state.records import PROGRAM, Source, Traced
from worker.proof.state.scrutiny import AuditOutcome

_RECOMMENDATIONS = {
    Recommendation.ACCEPT: "I have no objection. On the ground of correctness, I recommend acceptance.",
    Recommendation.MINOR: "I found no serious error. I recommend acceptance after minor corrections.",
    Recommendation.MAJOR: "The paper is not correct as it stands. I recommend a major revision.",
    Recommendation.REJECT: "The main results are not established. I recommend rejection.",
}
_UNDECIDED = (
    "I found no serious error, but cannot recommend acceptance until what is listed as not checked has been."
)
_UNFINISHED = "I have not finished reading, and make no recommendation yet."
_NO_REASON = "I was not convinced by this argument, though I cannot point to one faulty step."
_NEVER_JUDGED = "Novelty, significance and style were not judged, and no figure's image was examined."
_FROM_MEMORY = "{} were checked from memory, unless their sources were supplied."


def _plainly(state: PaperState, text: str, spans: Sequence[Lines] = ()) -> str:
    """A model's words without the numbers and keys that only it was shown."""

    def placed(said: str, named: list[Lines]) -> str:
        inside = all(any(first <= low and high <= last for first, last in spans) for low, high in named)
        words = "the passage quoted" if inside else "another passage"
        return words.capitalize() if said[0].isupper() else words

    text = text.partition(PROGRAM_FOLLOWS)[0].replace(UNEXPLAINED, _NO_REASON)
    return re.sub(r"\bTEXT\b", "text", reworded(text, state.chart.parts, placed)).strip()


def _by_code(state: PaperState, found: Sequence[Found]) -> DraftPoint:
    texts = dict.fromkeys(_plainly(state, each.gap.text, each.gap.spans) for each in found)
    repairs = (_plainly(state, each.gap.repair, each.gap.spans) for each in found if each.gap.repair)
    return DraftPoint(findings=(), text=paragraphs(*texts), repair=next(repairs, ""))


def _grouped(state: PaperState) -> Iterator[tuple[list[Found], DraftPoint]]:
    """Each finding in exactly one point: the draft's, or else with those at the same lines."""
    left = {each.gap.id: each for each in state.to_report}
    for point in state.report.points:
        names = [name for name in point.findings if name in state.by_id]
        if names and all(name in left for name in names):  # Or it speaks of one that has since been cleared.
            text, repair = _plainly(state, point.text), _plainly(state, point.repair)
            yield [left.pop(name) for name in names], DraftPoint(findings=(), text=text, repair=repair)
    while left:
        first = next(iter(left.values()))
        alike = [
            each
            for each in left.values()
            if each is first or not set(each.lines).isdisjoint(first.lines) or each.gap.text == first.gap.text
            if state.where(each) == state.where(first)
        ]
        left = {name: each for name, each in left.items() if each not in alike}
        yield alike, _by_code(state, alike)


def _points(verdicts: Verdicts, *, major: bool) -> list[Point]:
    state, points, lines = verdicts.state, [], verdicts.state.chart.paper.lines
    repaired = {
        state.by_id[each.finding].part.key: (each.finding, each.tried.repair.changes)
        for each in proposals(verdicts)
        if each.tried.passed and each.finding in state.by_id
    }
    for found, draft in _grouped(state):
        if any(each.gap.stands for each in found) == major:
            finding, changes = repaired.get(found[0].part.key, ("", ()))
            checked = bool(changes) and (major or any(each.gap.id == finding for each in found))
            new = paragraphs(
                *(f"Write: {each.text}" if each.text else "Delete the passage." for each in changes)
            )
            points.append(
                Point(
                    where="; ".join(dict.fromkeys(map(state.where, found))),
                    quotation=next(
                        (passage(lines, *spans_of(each.lines)[0]) for each in found if each.lines), ""
                    ),
                    text=draft.text,
                    repair=new if checked else draft.repair or _by_code(state, found).repair,
                    repair_checked=checked,
                )
            )
    return points


def _recommendation(verdicts: Verdicts, *, major: bool, minor: bool) -> str:
    """Code's word. The draft may only choose between the two that a serious fault allows."""
    if major:
        rejects = verdicts.state.report.recommendation is Recommendation.REJECT
        return _RECOMMENDATIONS[Recommendation.REJECT if rejects else Recommendation.MAJOR]
    if verdicts.outcome is not AuditOutcome.PASSED:
        return _UNDECIDED if verdicts.outcome else _UNFINISHED
    return _RECOMMENDATIONS[Recommendation.MINOR if minor else Recommendation.ACCEPT]


def _names(verdicts: Verdicts, *standings: Standing | None) -> str:
    parts = (each.part for each in verdicts.parts if each.standing in standings)
    return "; ".join(
        dict.fromkeys(
            part.name[0].lower() + part.name[1:] if not part.marked else part.name for part in parts
        )
    )


def _sources(verdicts: Verdicts) -> str:
    """The works in which a cited result was confirmed."""
    found = (each.checked for each in verdicts.outside if each.source is Source.LITERATURE)
    return ", ".join(dict.fromkeys(f"arXiv:{each.work.paper}" for each in found if each and each.work))


def _unchecked(verdicts: Verdicts) -> Iterator[str]:
    state, params = verdicts.state, verdicts.state.params
    for part in params.labelled:
        yield f"Only {part.name} was checked, with the results that it rests on."
    yield from verdicts.layout.scope
    if params.paper.unread:
        pages = re.findall(r"^Page (\d+)", "\n".join(params.paper.unread), re.MULTILINE)
        yield (
            f"These pages could not be read: {', '.join(pages)}."
            if pages
            else "Some pages could not be read."
        )
    if params.paper.pages and not params.transcribed:
        yield "The text was extracted from a PDF, in which formulas may have been garbled."
    if undecided := _names(verdicts, Standing.INCONCLUSIVE, None):
        yield f"No judgement was reached on: {undecided}."
    if unproved := _names(verdicts, Standing.UNPROVED):
        yield f"These are used, and not proved: {unproved}."
    if verdicts.conditions:
        yield f"These results could not be confirmed: {_plainly(state, '; '.join(verdicts.conditions))}."
    if places := dict.fromkeys(
        state.where(each) for each in state.findings if each.gap.set_aside and each.gap.serious
    ):
        yield f"An objection was waived, unchecked, at: {'; '.join(places)}."
    sought = (each.checked for each in verdicts.outside if each.checked and each.checked.doubts)
    yield from dict.fromkeys(
        _plainly(state, each.reason) for each in sought if each.work and each.finding is Traced.NOT_FOUND
    )
    yield _NEVER_JUDGED
    yield _FROM_MEMORY.format("Other cited results" if _sources(verdicts) else "Cited results")


def _method(verdicts: Verdicts) -> Iterator[str]:
    state = verdicts.state
    readers = {
        audit.model for each in state.audits.values() for seat in each.audits for audit in seat.sittings
    }
    readers |= {each.hunt.model for each in state.audits.values() if each.hunt}
    readers |= {each.gap.ruled_by for each in state.findings if not each.gap.set_aside}
    models = ", ".join(sorted(filter(None, readers - {PROGRAM}))) or "none so far"
    yield f"The paper was checked, though not formally, by these language models: {models}."
    if sources := _sources(verdicts):
        yield f"Cited results were confirmed in {sources}."
    if state.params.transcribed:
        yield f"Its pages were transcribed by {state.params.cast.part(Role.TRANSCRIBER).model}."
    drafter = state.report.model
    yield (
        f"This report was drafted by {drafter}."
        if drafter
        else "This report was put together from their findings."
    )


def letter_of(verdicts: Verdicts, *, simulated: bool) -> Letter:
    state, outline = verdicts.state, verdicts.state.params.paper.outline
    major, minor = _points(verdicts, major=True), _points(verdicts, major=False)
    stated = [each.part.name for each in verdicts.results if each.part.marked]
    return Letter(
        title=outline.title,
        summary=_plainly(state, state.report.summary)
        or (f"The paper states {named(stated)}." if stated else ""),
        recommendation=_recommendation(verdicts, major=bool(major), minor=bool(minor)),
        major=major,
        minor=minor,
        method=list(_method(verdicts)),
        unchecked=list(_unchecked(verdicts)),
        printed=outline.printed,
        macros=outline.macros,
        simulated=simulated,
    )
