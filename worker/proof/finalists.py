"""Which text faces the final audit next."""

from models.frozen import Frozen
from worker.planning import Lane
from worker.proof.bank import Standing
from worker.proof.cast import Role
from worker.proof.picture import LaneKind, Picture, Status
from worker.proof.records import STATEMENT, Candidate, Claim, Finding, GapKind
from worker.proof.sections import fingerprint


class PanelBrief(Frozen):
    candidate: Candidate
    size: int
    sittings: int


def _statement_refuted(picture: Picture) -> bool:
    """By an executed certificate that no panel has found wrong. A gap in its write-up does not clear it."""
    discredited = {
        panel.candidate.text
        for panel in picture.panels
        if any(gap.kind in (GapKind.ERROR, GapKind.WRONG_STATEMENT) for gap in panel.objections)
    }
    return any(
        each.target == STATEMENT and each.finding is Finding.REFUTED and each.argument not in discredited
        for each in picture.certificates
    )


def _eligible(picture: Picture, text: Candidate) -> bool:
    route = picture.routes.get(text.route or "")
    fallen = (Standing.REFUTED, Standing.REVOKED)
    return not (
        text.gist in picture.rejected
        or (route and route.status is Status.CLOSED)
        or (text.claim is Claim.PROOF and _statement_refuted(picture))
        or any(picture.bank[lemma.id].standing in fallen for lemma in text.lemmas if lemma.id in picture.bank)
    )


def next_panel(picture: Picture) -> Lane | None:
    """Disproofs go first. A text gets one panel; it sits again only if it could not be read and the user
    has since changed the auditors, and then only its unreadable seats are filled anew."""
    finalists = [text for each in picture.examinations for text in each.finalists if _eligible(picture, text)]
    auditors = fingerprint(repr(picture.params.cast.parts[Role.FINAL_AUDITOR]))
    held = {panel.candidate.gist: panel for panel in picture.panels}
    for text in sorted(finalists, key=lambda text: text.claim is not Claim.DISPROOF):
        panel = held.get(text.gist)
        text, size = (panel.candidate, len(panel.audits)) if panel else (text, picture.params.final_auditors)
        key = f"{LaneKind.PANEL}/{text.id}"
        sittings, _, sat = picture.stamps.get(key, "0").partition("/")
        if sat != auditors:
            brief = PanelBrief(candidate=text, size=size, sittings=int(sittings) + 1)
            return Lane(key, brief.stored(), stamp=f"{brief.sittings}/{auditors}")
    return None
