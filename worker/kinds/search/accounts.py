"""Records in words, as Markdown. The manager, the explorers and the user all read the same account."""

from collections.abc import Collection

from worker.kinds.search.contract import failed_computations
from worker.kinds.search.records import ONLY_REPEATS, RouteRound
from worker.kinds.search.state import Route, SearchState
from worker.proof.markdown import bullets, fenced, paragraphs, titled
from worker.proof.state.bank import stated
from worker.proof.state.records import (
    STATEMENT,
    Audit,
    Certificate,
    Claim,
    Execution,
    Finding,
    Gap,
    Hunt,
    Lemma,
    OutsideResult,
    Ruling,
    Verdict,
)

UNANSWERED = "The text cannot pass until it changes or drops what this concerns."
UNCONFIRMED = (
    "It passed the final audit, but only given these results, which nobody could confirm. "
    "They must be proved or avoided:"
)


def gap_account(gap: Gap) -> str:
    line = f"{gap.place.capitalize()} ({gap.kind}, {'serious' if gap.serious else 'minor'}): {gap.text}"
    if gap.ruling is Ruling.UNCHECKED:
        return line
    repair = f"\nThe checker's repair, which nobody has audited: {gap.repair}" if gap.repair else ""
    return f"{line}\n{gap.ruling.capitalize()} on checking: {gap.ruling_reason}{repair}"


def audit_account(audit: Audit) -> str:
    return paragraphs(
        f"**Verdict: {audit.verdict}** ({'; '.join(filter(None, (audit.model, audit.fault)))})",
        audit.reading,
        bullets(map(gap_account, audit.gaps)),
        titled("Not confirmed as standard:", bullets(audit.doubted)),
        titled("Its experiments:", paragraphs(*map(execution_account, audit.experiments))),
        titled("It took the seat of this audit:", audit_account(audit.replaces) if audit.replaces else ""),
    )


def execution_account(run: Execution) -> str:
    if not run.ran:
        return paragraphs(run.code and fenced(run.code, "python"), f"Not run: {run.reason}")
    ending = f"Stopped at its {run.limit} limit" if run.limit else f"Exit code {run.exit_code}"
    return paragraphs(fenced(run.code, "python"), f"{ending}. Output:", fenced(run.output))


def attack_account(certificate: Certificate) -> str:
    return f"Counterexample to {certificate.target} ({certificate.finding}): {certificate.argument}"


def certificate_account(certificate: Certificate) -> str:
    return paragraphs(
        f"**Finding: {certificate.finding}.** {certificate.reason}",
        titled("**Claim attacked.**", certificate.claim),
        titled("**Counterexample.**", certificate.argument),
        titled("**Certificate.**", execution_account(certificate.execution)),
    )


def hunt_account(hunt: Hunt) -> str:
    attacks = bullets(map(attack_account, hunt.certificates))
    return paragraphs(hunt.report or hunt.fault, attacks) or "No counterexample was found."


def outside_account(result: OutsideResult) -> str:
    checked = result.checked.sentence if result.checked else ""
    return paragraphs(f"**{result.name}** ({result.source}). {result.statement}", checked)


def banked_account(state: SearchState, lemma: Lemma) -> str:
    repeats = ", ".join(state.also_proved_as(lemma.id))
    return stated(lemma) + (repeats and f" (Also proved as {repeats}.)")


def verdict_of(state: SearchState, played: RouteRound) -> str:
    """How a route's round came out, in a word or two."""
    examined = played.examination
    if examined is None:
        if played.assignment.turn and played.work and played.work.claim is Claim.PARTIAL:
            return "gave up"
        if played.work and played.work.nothing:
            return "nothing"
        if played.fault == ONLY_REPEATS:
            return "only repeats"
        return "sent back" if played.breaches else "no result"
    if panels := state.panels_of(played):
        if (winner := state.winner) and winner in panels:
            return "disproved" if winner.candidate.claim is Claim.DISPROOF else "proved"
        if any(panel.conditions and state.stands(panel.candidate) for panel in panels):
            return "conditional"
        if any(panel.passed for panel in panels):
            return "challenged"
        return "panel failed" if any(panel.rejected for panel in panels) else "unreadable"
    if examined.finalists:
        # A recheck that is still owed challenges nothing yet.
        unrejected = (text for text in examined.finalists if text.gist not in state.rejected)
        clear = any(not (state.docket.flaws(text) or state.docket.opposition(text)) for text in unrejected)
        return "candidate" if clear else "challenged"
    if attacks := examined.standing:
        return "refuted" if any(each.finding is Finding.REFUTED for each in attacks) else "challenged"
    verdict = examined.audit.verdict if examined.audit else None
    return {Verdict.FAIL: "gap", Verdict.UNREADABLE: "unreadable", None: "partial"}.get(verdict, "partial")


def objections_to(state: SearchState, played: RouteRound) -> list[str]:
    """All that the route's next text must answer."""
    if (examined := played.examination) is None:
        return failed_computations(played.work) if played.work else []
    attacks = examined.standing
    if examined.written.claim is Claim.DISPROOF:
        attacks = [each for each in attacks if each.target != STATEMENT]  # Those agree with it.
    # Several auditors may raise one objection. The author is shown one that was checked, for its repair.
    gaps: dict[tuple[str, str], Gap] = {}
    for gap in state.objections(played):
        if (same := (gap.place, gap.text)) not in gaps or gaps[same].ruling is Ruling.UNCHECKED:
            gaps[same] = gap
    own = [*map(attack_account, attacks), *map(gap_account, gaps.values())]
    if own or examined.written not in examined.finalists:
        return own
    return [f"{each.text} {UNANSWERED}" for each in state.docket.flaws(examined.written)]


def round_name(number: int) -> str:
    return f"Round {number}" if number else "First attempt"


def heading_of(played: RouteRound) -> str:
    given = played.assignment
    return round_name(given.round) + (f", repair {given.turn}" if given.turn else "")


def round_account(state: SearchState, played: RouteRound, known: Collection[str] = ()) -> str:
    """One draft in words, without the `known` objections, which its reader is given elsewhere."""
    work, assignment = played.work, played.assignment
    gained = state.gains(played) if assignment.turn else ()
    lemmas = {each.id: each for each in (*gained, *played.lemmas) if each.id in state.bank}
    objections = (each for each in objections_to(state, played) if each not in known)
    last = state.drafts_of(played)[-1].work or work  # An author who gives up says why in its last draft.
    conditions = (each.name for panel in state.panels_of(played)[-1:] for each in panel.conditions)
    return paragraphs(
        f"{heading_of(played)} ({assignment.move}): {verdict_of(state, played)}.",
        played.fault and f"Nothing was audited: {played.fault}.",
        bullets(f"[{state.bank[name].standing}] {stated(lemma)}" for name, lemma in lemmas.items()),
        titled("Left open by its author:", bullets(last.open_gaps if last else ())),
        titled("Its author remarks:", bullets(work.remarks if work else ())),
        titled("Objections that stand:", bullets(objections)),
        titled(UNCONFIRMED, bullets(conditions)),
    )


def route_account(state: SearchState, route: Route) -> str:
    return paragraphs(
        f"Route {route.name}, family {route.family.name}: {route.status}.",
        *(round_account(state, played) for played in route.rounds),
        titled("Gap on the ledger:", route.direction.gap if route.direction else ""),
    )
