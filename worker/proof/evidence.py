"""The result of a search, and exactly what it rests on."""

from enum import StrEnum

from models.frozen import Frozen
from models.plural import counted
from worker.proof.formalizer_records import Formalization
from worker.proof.picture import Picture
from worker.proof.records import STATEMENT, Certificate, Claim, Finding, OutsideResult, Panel, Source
from worker.proof.sections import word


class Outcome(StrEnum):
    PROVED = "proved"
    DISPROVED = "disproved"
    UNRESOLVED = "unresolved"


class Evidence(StrEnum):
    AUDITED = "audited-by-models"
    CERTIFICATE = "certificate-executed"
    LEAN = "checked-by-lean"


class Result(Frozen):
    outcome: Outcome
    evidence: tuple[Evidence, ...] = ()
    evidence_statement: tuple[str, ...] = ()  # Sentences to show beside the outcome.
    panels_tried: int = 0
    route: str | None = None
    authors: tuple[str, ...] = ()
    auditors: tuple[str, ...] = ()
    author_among_auditors: bool = False
    outside_results: tuple[OutsideResult, ...] = ()
    lean: Formalization | None = None


def outside_results(panel: Panel) -> tuple[OutsideResult, ...]:
    """The author's word that a result is standard holds only if no auditor doubts it."""
    doubted = {word(name): name for audit in panel.audits for name in audit.doubted}
    results, listed = [], set()
    for result in panel.candidate.outside:
        doubts = {name for name in doubted if name in word(result.name) or word(result.name) in name}
        listed |= doubts
        demoted = doubts and result.source is Source.STANDARD
        results.append(result.model_copy(update={"source": Source.UNVERIFIED}) if demoted else result)
    return (*results, *(OutsideResult(name=name) for key, name in doubted.items() if key not in listed))


def statement_certificate(picture: Picture) -> Certificate | None:
    """The best counterexample to the problem itself that any hunter found.

    One that a panel found wrong is still worth a warning, but is no evidence for another disproof.
    """
    aimed = [each for each in picture.certificates if each.target == STATEMENT]
    if picture.winner and picture.winner.candidate.claim is Claim.DISPROOF:
        aimed = picture.counterexamples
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


def _on_panel(panel: Panel, result: Result) -> list[str]:
    auditors = ", ".join(dict.fromkeys(result.auditors))
    lines = [
        f"Audited by models: {len(panel.audits)} of {counted(len(panel.audits), 'fresh final auditor')} "
        f"({auditors}) passed it, with {counted(result.panels_tried, 'panel')} tried."
    ]
    if replaced := sum(audit.replaces is not None for audit in panel.audits):
        lines.append(f"{counted(replaced, 'seat')} went to a fresh auditor after an undecided audit.")
    if result.author_among_auditors:
        lines.append("The author and an auditor share a model, so they may share a blind spot.")
    else:
        lines.append(f"No auditor shares a model with the author ({', '.join(result.authors)}).")
    if unverified := [each.name for each in result.outside_results if each.source is Source.UNVERIFIED]:
        lines.append(f"It relies on unverified outside results: {'; '.join(unverified)}.")
    return lines


def result_of(picture: Picture) -> Result:
    """As things stand, so `unresolved` while the search goes on."""
    certificate, tried = statement_certificate(picture), len(picture.panels)
    if (panel := picture.winner) is None:
        lines = [f"No complete proof or disproof passed the final audit ({counted(tried, 'panel')} tried)."]
        if any(panel.passed for panel in picture.panels):
            lines = [
                "A text passed the final audit, but a later objection or counterexample stands against it."
            ]
        lines += _on_certificate(certificate, Outcome.UNRESOLVED)
        return Result(outcome=Outcome.UNRESOLVED, evidence_statement=tuple(lines), panels_tried=tried)

    text = panel.candidate
    outcome = Outcome.DISPROVED if text.claim is Claim.DISPROOF else Outcome.PROVED
    evidence = [Evidence.AUDITED]
    if outcome is Outcome.DISPROVED and certificate and certificate.finding is Finding.REFUTED:
        evidence.append(Evidence.CERTIFICATE)
    if picture.lean and picture.lean.checked:
        evidence.append(Evidence.LEAN)
    auditors = tuple(audit.model or "unknown" for audit in panel.audits)
    result = Result(
        outcome=outcome,
        evidence=tuple(evidence),
        panels_tried=tried,
        route=text.route,
        authors=text.authors,
        auditors=auditors,
        author_among_auditors=not set(text.authors).isdisjoint(auditors),
        outside_results=outside_results(panel),
        lean=picture.lean,
    )
    lines = [*_on_panel(panel, result), *_on_certificate(certificate, outcome), _on_lean(picture.lean)]
    return result.model_copy(update={"evidence_statement": tuple(lines)})
