"""Which text faces the final audit next, and how that audit is held."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from models.frozen import Frozen
from worker.kinds.search.examination import as_computations
from worker.kinds.search.partial import strongest
from worker.kinds.search.state import LaneKind, RouteStatus, SearchState
from worker.planning.contract import Lane
from worker.proof.replies.sections import fingerprint
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.judge import judge, seats_for
from worker.proof.state.citations import with_doubts
from worker.proof.state.records import STATEMENT, Audit, Candidate, Certificate, Claim, Panel


class PanelBrief(Frozen):
    candidate: Candidate
    size: int
    # The audits of its last sitting. Kept here, so that retrying an older call cannot undo a newer verdict.
    held: tuple[Audit, ...] = ()
    from_reserve: bool = False
    added_references: int = 0


class RecheckBrief(Frozen):
    candidate: Candidate
    certificate: Certificate


def _finalists(state: SearchState) -> Iterator[Candidate]:
    """The texts that are due a panel. A closed route's disproof still is, since every proof waits for it.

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


def _with_certificates(state: SearchState, text: Candidate) -> Candidate:
    """An author's disproof, with the programs by which its hunter confirmed it."""
    if text.claim is not Claim.DISPROOF:
        return text
    found = (one for each in state.examinations if each.written == text for one in each.certificates)
    programs = (program for each in found if each.target == STATEMENT for program in as_computations(each))
    return text.model_copy(update={"computations": (*text.computations, *programs)})


def _panel(state: SearchState, text: Candidate, *, from_reserve: bool) -> list[Lane]:
    """The lane of its panel, if one is due."""
    partial = text.claim is Claim.PARTIAL
    kind, panels = (LaneKind.PARTIAL, state.partials) if partial else (LaneKind.PANEL, state.panels)
    sat = [panel for panel in panels if panel.candidate.gist == text.gist]
    size, added, held = state.params.final_auditors, len(state.params.added_references), tuple[Audit, ...]()
    if not sat:
        text = with_doubts(
            _with_certificates(state, text), state.docket.audits, state.params.inherited_doubts
        )
    elif sat[-1].conditions and sat[-1].added_references < added:
        # What one panel doubted stays unconfirmed until the next confirms it.
        text = sat[-1].candidate.model_copy(update={"outside": sat[-1].outside})
    else:
        text, held, added = sat[-1].candidate, sat[-1].audits, sat[-1].added_references
    before = takewhile(lambda panel: not held or panel is not sat[-1], panels)
    number = 1 + sum(panel.candidate.id == text.id for panel in before)
    brief = PanelBrief(
        candidate=text,
        size=len(held) or size,
        held=held,
        from_reserve=from_reserve,
        added_references=added,
    )
    key = f"{kind}/{text.id}" + (f"/{number}" if number > 1 else "")
    parts = state.params.cast.parts[Role.FINAL_AUDITOR]
    auditors = fingerprint(
        json.dumps([(one.model, one.effort, one.max_tokens, one.context) for one in parts])
    )
    return [] if state.stamps.get(key) == auditors else [Lane(key, brief.stored(), stamp=auditors)]


def final_checks(state: SearchState, *, from_reserve: bool) -> list[Lane]:
    """The next finalist's panel, or first the rechecks of the counterexamples to its earlier versions.

    Disproofs go first. A text gets one panel, and a fresh one if it passed on conditions and the user has
    since added references. A panel sits again only if it could not be read and the user has since changed
    the auditors, and then only its unreadable seats are filled anew.
    """
    for text in sorted(_finalists(state), key=lambda text: text.claim is not Claim.DISPROOF):
        if owed := state.docket.to_recheck(text):
            briefs = {each.id: RecheckBrief(candidate=text, certificate=each) for each in owed}
            return [
                Lane(f"{LaneKind.RECHECK}/{text.gist}/{name}", each.stored()) for name, each in briefs.items()
            ]
        if due := _panel(state, text, from_reserve=from_reserve):
            return due
    return []


def partial_check(state: SearchState) -> list[Lane]:
    """The panel of the strongest partial result, by the same rules. A conditional proof is a stronger one."""
    text = None if state.accepted else strongest(state)
    return _panel(state, text, from_reserve=True) if text else []


def hold_panel(asker: Asker, brief: PanelBrief) -> Panel:
    text = brief.candidate
    asker = replace(asker, route=text.route, round=text.round, from_reserve=brief.from_reserve)
    panel = judge(seats_for(asker, text, brief.size, brief.held), frugal=True)
    return panel.model_copy(update={"added_references": brief.added_references})
