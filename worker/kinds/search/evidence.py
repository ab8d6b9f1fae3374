"""The result of a search, and exactly what it rests on."""

from collections.abc import Iterator, Sequence
from enum import StrEnum

from models.frozen import Frozen
from models.plural import counted
from worker.kinds.search.known import summary
from worker.kinds.search.records import FREE_ROUTE, Known
from worker.kinds.search.state import SearchState
from worker.proof.state.bank import answer_of
from worker.proof.state.citations import outside_results
from worker.proof.state.formalizer_records import Formalization
from worker.proof.state.obstacles import Obstacle, ObstacleKind, named
from worker.proof.state.records import (
    STATEMENT,
    Candidate,
    Certificate,
    Claim,
    Computation,
    Examination,
    Finding,
    Gap,
    OutsideResult,
    Panel,
)

MAX_LISTED = 6  # Obstacles, or checks left out, that the evidence spells out. The JSON holds all.


class Outcome(StrEnum):
    PROVED = "proved"
    DISPROVED = "disproved"
    UNRESOLVED = "unresolved"


class Evidence(StrEnum):
    AUDITED = "audited-by-models"
    CERTIFICATE = "certificate-executed"
    COMPUTER = "computer-assisted"
    LEAN = "checked-by-lean"


class PartialVerdict(StrEnum):
    PASSED = "passed"
    CONDITIONAL = "conditional"  # It passed, given outside results that nobody confirmed.
    REJECTED = "rejected"
    CHALLENGED = "challenged"  # It passed, and something has been found against it since.
    UNFINISHED = "unfinished"


class PartialResult(Frozen):
    """A lemma that faced the final audit in place of a solution."""

    lemma: str
    statement: str
    verdict: PartialVerdict
    passes: int
    auditors: tuple[str, ...]
    authors: tuple[str, ...]
    text: str  # As the auditors read it, with its notation and the lemmas that it needs.
    outside_results: tuple[OutsideResult, ...]
    computations: tuple[Computation, ...]
    objections: tuple[Gap, ...]
    minor_gaps: tuple[Gap, ...]

    @property
    def stands(self) -> bool:
        return self.verdict in (PartialVerdict.PASSED, PartialVerdict.CONDITIONAL)


class Literature(Known):
    summary: str


class SearchResult(Frozen):
    outcome: Outcome
    evidence: tuple[Evidence, ...] = ()
    evidence_statement: tuple[str, ...] = ()  # Sentences to show beside the outcome.
    panels_tried: int = 0
    answer: str | None = None  # To a problem that is a question, from the text that passed.
    route: str | None = None
    authors: tuple[str, ...] = ()
    auditors: tuple[str, ...] = ()
    author_among_auditors: bool = False
    outside_results: tuple[OutsideResult, ...] = ()
    lean: Formalization | None = None
    in_the_way: tuple[Obstacle, ...] = ()
    not_checked: tuple[str, ...] = ()  # In sentences, which `evidence_statement` repeats.
    drafts_tried: int = 0  # Complete texts that were audited.
    conditional: tuple[OutsideResult, ...] = ()  # Given these, a text passed. The outcome is unresolved.
    minor_gaps: tuple[Gap, ...] = ()
    computations: tuple[Computation, ...] = ()
    remarks: tuple[str, ...] = ()  # What the text's author said beside it, which no auditor saw.
    partial: PartialResult | None = None
    literature: Literature | None = None


def statement_certificate(state: SearchState) -> Certificate | None:
    """The best counterexample to the problem itself that any hunter found.

    One that a panel found wrong is still worth a warning, but is no evidence for another disproof.
    """
    aimed = [each for each in state.certificates if each.target == STATEMENT]
    if state.winner and state.winner.candidate.claim is Claim.DISPROOF:
        aimed = state.docket.counterexamples
    best_first = (Finding.REFUTED, Finding.NOT_CHECKED)
    return next((each for finding in best_first for each in aimed if each.finding is finding), None)


def _on_certificate(certificate: Certificate | None, outcome: Outcome) -> list[str]:
    if certificate is None:
        return ["No certificate was run for it."] if outcome is Outcome.DISPROVED else []
    if outcome is not Outcome.DISPROVED:
        return [
            f"Warning: a hunter's counterexample to the statement ({certificate.finding}) did not pass "
            "the final audit as a disproof. Read it in counterexamples/."
        ]
    if certificate.finding is Finding.REFUTED:
        return [
            "Certificate executed: its program ran in the sandbox, and a checker matched it to the claim."
        ]
    return [f"Certificate not checked. {certificate.reason}"]


def _on_lean(lean: Formalization | None) -> str:
    if lean is None:
        return "Not checked by Lean."
    if lean.checked:
        return "Checked by Lean's kernel. Read the Lean statement: the check is worth what that says."
    return f"Not formalised: {lean.reason}"


def _tried(state: SearchState) -> str:
    panels = counted(len(state.panels), "panel")
    return f"{counted(_drafts_tried(state), 'draft')} and {panels} tried"


def _drafts_tried(state: SearchState) -> int:
    texts = (*(each.written for each in state.examinations), *(panel.candidate for panel in state.panels))
    return len({text.version for text in texts if text.claim is not Claim.PARTIAL})


def _on_draft(draft: str, text: Candidate) -> str:
    if text.text == draft:
        return "This is your draft, unchanged."
    repaired = text.route == FREE_ROUTE and not text.counterexample
    origin = "your draft, repaired" if repaired else "not your draft"
    return f"This is {origin}. draft.diff shows what changed."


def _on_sources(results: Sequence[OutsideResult], field: str) -> list[str]:
    return _listed([f"{each.name}: {each.checked.sentence}" for each in results if each.checked], field)


def _minor_gaps(panel: Panel) -> tuple[Gap, ...]:
    return tuple({gap.text: gap for audit in panel.audits for gap in audit.gaps if not gap.serious}.values())


def partial_result(state: SearchState, panel: Panel) -> PartialResult:
    text = panel.candidate
    if state.upholds(panel):
        verdict = PartialVerdict.CONDITIONAL if panel.conditions else PartialVerdict.PASSED
    elif panel.passed:
        verdict = PartialVerdict.CHALLENGED
    else:
        verdict = PartialVerdict.REJECTED if panel.rejected else PartialVerdict.UNFINISHED
    return PartialResult(
        lemma=text.lemmas[-1].id,
        statement=text.lemmas[-1].statement,
        verdict=verdict,
        passes=panel.passes,
        auditors=tuple(audit.model or "unknown" for audit in panel.audits),
        authors=text.authors,
        text=text.text,
        outside_results=outside_results(panel),
        computations=text.computations,
        objections=tuple(panel.objections),
        minor_gaps=_minor_gaps(panel),
    )


def partial_sentence(state: SearchState, panel: Panel) -> str:
    """The panel's verdict on a partial result."""
    result = partial_result(state, panel)
    seats, models = (
        counted(len(result.auditors), "fresh final auditor"),
        ", ".join(dict.fromkeys(result.auditors)),
    )
    passed = f"was passed by {result.passes} of {seats} ({models})"
    conditions = "; ".join(each.name for each in panel.conditions)
    fault = next((audit.fault for audit in panel.audits if audit.fault), "")
    said = {
        PartialVerdict.PASSED: passed,
        PartialVerdict.CONDITIONAL: f"{passed}, but only given these unconfirmed results: {conditions}",
        PartialVerdict.REJECTED: "was rejected by the final audit, and does not count as proved",
        PartialVerdict.CHALLENGED: f"{passed}, but an objection or counterexample stands against it",
        PartialVerdict.UNFINISHED: f"has no verdict, as its panel did not finish: {fault.rstrip('.')}",
    }
    return f"The partial result, Lemma {result.lemma}, {said[result.verdict]}."


def _on_partial(state: SearchState, panel: Panel, result: PartialResult) -> list[str]:
    """The verdict on the partial result, and on any other that this ending put to a panel."""
    latest = state.partials[-1]
    lines = [f"{partial_sentence(state, panel)} It does not settle the problem."]
    if result.stands and not set(result.authors).isdisjoint(result.auditors):
        lines.append("Its author and an auditor share a model, so they may share a blind spot.")
    if result.stands and result.computations:
        lines.append("It is computer-assisted. To run its programs again, see computations/.")
    lines += _on_sources(result.outside_results, "partial")
    lines += _listed([f"Objection ({gap.place}): {gap.text}" for gap in result.objections], "partial")
    lines += _listed([f"Minor gap ({gap.place}): {gap.text}" for gap in result.minor_gaps], "partial")
    if latest.candidate.gist != panel.candidate.gist and not state.upholds(latest):
        lines.append(partial_sentence(state, latest))
    return lines


def _on_panel(state: SearchState, panel: Panel, result: SearchResult) -> list[str]:
    auditors = ", ".join(dict.fromkeys(result.auditors))
    lines = [f"Answer: {result.answer}"] if result.answer else []
    lines += [
        f"Audited by models: {len(panel.audits)} of {counted(len(panel.audits), 'fresh final auditor')} "
        f"({auditors}) passed it, with {_tried(state)}."
    ]
    if replaced := sum(audit.replaces is not None for audit in panel.audits):
        lines.append(f"{counted(replaced, 'seat')} went to a fresh auditor after an undecided audit.")
    examined = (each for each in state.examinations if each.written.version == panel.candidate.version)
    if cleared := max((len(each.cleared) for each in examined), default=0):
        lemmas = counted(len(panel.candidate.lemmas), "lemma")
        lines.append(f"Before that, {cleared} of its {lemmas} passed a screening apart from the rest.")
    if result.author_among_auditors:
        lines.append("The author and an auditor share a model, so they may share a blind spot.")
    elif result.authors:
        lines.append(f"No auditor shares a model with the author ({', '.join(result.authors)}).")
    if result.computations:
        lines.append(
            f"Computer-assisted: {counted(len(result.computations), 'program')} ran in the sandbox, and the "
            "auditors read the code and its output. To run it again, see computations/."
        )
    lines += _on_sources(result.outside_results, "outside_results")
    if state.params.draft:
        lines.append(_on_draft(state.params.draft, panel.candidate))
    lines += _listed([f"Minor gap ({gap.place}): {gap.text}" for gap in result.minor_gaps], "minor_gaps")
    lines += _listed([f"Its author's remark, not audited: {each}" for each in result.remarks], "remarks")
    return lines


def _held_back(examined: Examination) -> Iterator[Obstacle]:
    if examined.held_back and examined.audit:
        words = f"The earlier objections to {named(examined.written)} stand, since its audit did not finish"
        yield Obstacle(kind=ObstacleKind.OBJECTION, text=f"{words}: {examined.audit.fault}.", unfinished=True)


def _in_the_way(state: SearchState) -> tuple[Obstacle, ...]:
    """What stands against the statement, then against each complete text that is still in question."""
    docket = state.docket
    passed = [panel.candidate for panel in state.panels if panel.passed]
    complete = [each for each in state.examinations if each.written.claim is not Claim.PARTIAL]
    latest = {each.written.route: each for each in complete}.values()
    flaws = [each for text in passed for each in docket.against(text)]
    for examined in complete:
        found = docket.flaws(examined.written)
        if examined in latest:
            flaws += found or _held_back(examined)
        else:
            flaws += (each for each in found if each.unfinished)
    has_proof = any(each.written.claim is Claim.PROOF for each in complete)
    if has_proof or docket.counterexamples or docket.unheard:
        flaws = docket.against_the_statement + flaws
    return tuple(sorted(dict.fromkeys(flaws), key=lambda each: each.confirmed and not each.unfinished))


def _not_checked(state: SearchState) -> Iterator[str]:
    """The checks that were left out. Any hunt could have refuted the statement, so each is named."""
    winner = state.winner and state.winner.candidate.version
    if state.statement and state.statement.fault:
        yield f"The statement was not checked for degenerate readings: {state.statement.fault}."
    for examined in sorted(state.examinations, key=lambda each: each.written.version != winner):
        text = named(examined.written)
        if state.params.baseline:
            yield f"No hunt for counterexamples was made on {text}: a baseline has none."
        elif examined.hunt and examined.hunt.fault:
            yield f"No hunt for counterexamples was finished on {text}: {examined.hunt.fault}."
        if examined.written.version == winner:
            yield from (f"A lemma's screening did not finish. {each}." for each in examined.unscreened)
        if examined.audit and examined.audit.fault and examined.written.version == winner:
            yield f"The route's own audit of {text} did not finish: {examined.audit.fault}."
    for panel in (panel for panel in state.panels if not panel.rejected):
        if fault := next((audit.fault for audit in panel.audits if audit.fault), None):
            yield f"The final audit of {named(panel.candidate)} did not finish: {fault}."


def _listed(lines: Sequence[str], more: str) -> list[str]:
    left = len(lines) - MAX_LISTED
    rest = [f"And {left} more, which --json lists under {more}."] if left > 0 else []
    return [*lines[:MAX_LISTED], *rest]


def _unresolved(state: SearchState, not_checked: tuple[str, ...]) -> SearchResult:
    obstacles = _in_the_way(state)
    if state.docket.contradictory:
        headline = (
            "A proof and a disproof both passed the final audit, so neither counts. Read both in audits/."
        )
    elif not any(panel.passed for panel in state.panels):
        headline = f"No complete proof or disproof passed the final audit ({_tried(state)})."
    elif state.checking:
        headline = "A text passed the final audit, but other checks are still open."
    else:
        headline = "A text passed the final audit, but an objection or counterexample stands against it."
    partial = state.partial and partial_result(state, state.partial)
    lines = [
        headline,
        *(_on_partial(state, state.partial, partial) if state.partial and partial else ()),
        *_listed([f"In the way: {each.text}" for each in obstacles], "in_the_way"),
        *_listed(not_checked, "not_checked"),
    ]
    if not state.docket.contradictory:
        lines += _on_certificate(statement_certificate(state), Outcome.UNRESOLVED)
    if any(each.unfinished for each in obstacles):
        lines.append("`producer retry` makes the unfinished checks again.")
    return SearchResult(
        outcome=Outcome.UNRESOLVED,
        evidence_statement=tuple(lines),
        panels_tried=len(state.panels),
        drafts_tried=_drafts_tried(state),
        in_the_way=obstacles,
        partial=partial,
        not_checked=not_checked,
    )


def _accepted(state: SearchState, panel: Panel, not_checked: tuple[str, ...]) -> SearchResult:
    """What a text rests on that has passed, outright or on conditions."""
    text, auditors = panel.candidate, tuple(audit.model or "unknown" for audit in panel.audits)
    works = (
        each.work
        for each in state.drafts
        if each.examination and each.examination.written.version == text.version
    )
    return SearchResult(
        outcome=Outcome.DISPROVED if text.claim is Claim.DISPROOF else Outcome.PROVED,
        panels_tried=len(state.panels),
        drafts_tried=_drafts_tried(state),
        answer=answer_of(text),
        route=text.route,
        authors=text.authors,
        auditors=auditors,
        author_among_auditors=not set(text.authors).isdisjoint(auditors),
        outside_results=outside_results(panel),
        conditional=panel.conditions,
        minor_gaps=_minor_gaps(panel),
        computations=tuple(each for each in text.computations if not each.certificate),
        remarks=tuple(dict.fromkeys(remark for work in works if work for remark in work.remarks)),
        lean=state.lean,
        not_checked=not_checked,
    )


def _conditional(state: SearchState, panel: Panel, result: SearchResult) -> SearchResult:
    names = "; ".join(each.name for each in result.conditional)
    why = "This search assumed them and did not check them"
    if not state.answered:
        why = "Nobody could confirm them, and a model may have invented any that is unverified"
    lines = (
        f"{result.outcome.capitalize()}, given these results: {names}.",
        f"{why}, so the outcome is unresolved.",
        *_on_panel(state, panel, result),
        *_listed(result.not_checked, "not_checked"),
    )
    return result.model_copy(update={"outcome": Outcome.UNRESOLVED, "evidence_statement": lines})


def _verdict(state: SearchState) -> SearchResult:
    not_checked = tuple(line.replace("..", ".") for line in _not_checked(state))
    if (panel := state.accepted) is None:
        return _unresolved(state, not_checked)
    result = _accepted(state, panel, not_checked)
    if result.conditional:
        return _conditional(state, panel, result)

    certificate = statement_certificate(state)
    certified = certificate is not None and certificate.finding is Finding.REFUTED
    reached = {
        Evidence.AUDITED: True,
        Evidence.CERTIFICATE: certified and result.outcome is Outcome.DISPROVED,
        Evidence.COMPUTER: bool(result.computations),
        Evidence.LEAN: bool(state.lean and state.lean.checked),
    }
    lines = _on_panel(state, panel, result)
    if certificate or not result.computations:
        lines += _on_certificate(certificate, result.outcome)
    lines += [*_listed(not_checked, "not_checked"), _on_lean(state.lean)]
    evidence = tuple(level for level, met in reached.items() if met)
    return result.model_copy(update={"evidence": evidence, "evidence_statement": tuple(lines)})


def result_of(state: SearchState) -> SearchResult:
    """The search's result as things stand, and so `unresolved` while it goes on."""
    literature = state.known and Literature(**dict(state.known), summary=summary(state.known))
    return _verdict(state).model_copy(update={"literature": literature})
