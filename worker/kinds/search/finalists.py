"""Which text faces the final audit next."""

from collections.abc import Iterator

from models.frozen import Frozen
from worker.kinds.search.state import LaneKind, RouteStatus, SearchState
from worker.planning.contract import Lane
from worker.proof.replies.sections import fingerprint
from worker.proof.roles.cast import Role
from worker.proof.state.records import Audit, Candidate, Claim


class PanelBrief(Frozen):
    candidate: Candidate
    size: int
    # The audits of its last sitting. Kept here, so that retrying an older call cannot undo a newer verdict.
    held: tuple[Audit, ...] = ()
    from_reserve: bool = False


def _finalists(state: SearchState) -> Iterator[Candidate]:
    """A disproof faces a panel even if its route was closed, since no proof can pass until it has.

    Once a disproof has passed, only a proof that nothing else holds back is still heard.
    """
    docket, winner = state.docket, state.winner
    for text in (text for examined in state.examinations for text in examined.finalists):
        route = state.routes.get(text.route or "")
        if text.gist in state.rejected or docket.flaws(text):
            continue
        if text.claim is Claim.DISPROOF:
            due = winner is None
        elif route and route.status is RouteStatus.CLOSED:
            due = False
        elif winner:
            due = winner.candidate.claim is Claim.DISPROOF and not docket.counterexamples
        else:
            due = not docket.opposition(text)
        if due:
            yield text


def next_panel(state: SearchState, *, from_reserve: bool) -> Lane | None:
    """Disproofs go first. A text gets one panel; it sits again only if it could not be read and the user
    has since changed the auditors, and then only its unreadable seats are filled anew."""
    parts = state.params.cast.parts[Role.FINAL_AUDITOR]
    auditors = fingerprint(repr([(part.model, part.effort, part.max_tokens, part.context) for part in parts]))
    sat = {panel.candidate.gist: panel for panel in state.panels}
    for text in sorted(_finalists(state), key=lambda text: text.claim is not Claim.DISPROOF):
        panel = sat.get(text.gist)
        text, held = (panel.candidate, panel.audits) if panel else (text, ())
        key, size = f"{LaneKind.PANEL}/{text.id}", len(held) or state.params.final_auditors
        if state.stamps.get(key) != auditors:
            brief = PanelBrief(candidate=text, size=size, held=held, from_reserve=from_reserve)
            return Lane(key, brief.stored(), stamp=auditors)
    return None
