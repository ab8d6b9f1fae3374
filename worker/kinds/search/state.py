"""Folds the lanes of a search, finished or not, into its state. The planner and every view read this."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from typing import TypeVar

from models.frozen import Frozen, Json
from worker.kinds.search.params import Action, SearchParams
from worker.kinds.search.records import (
    Direction,
    Family,
    Known,
    ManagerReview,
    RouteRound,
    StatementCheck,
    WriteUp,
)
from worker.kinds.search.repeats import Groups, repeats, without_repeats
from worker.planning.contract import Progress
from worker.proof.roles.computations import cut_short
from worker.proof.state.bank import Banked, LemmaStanding, bank
from worker.proof.state.citations import outside_results
from worker.proof.state.formalizer_records import Formalization
from worker.proof.state.obstacles import Docket
from worker.proof.state.records import (
    Asks,
    Audit,
    Candidate,
    Certificate,
    Claim,
    Examination,
    Gap,
    Lemma,
    Panel,
    Recheck,
    Source,
)

F = TypeVar("F", bound=Frozen)


class LaneKind(StrEnum):
    """What a lane's key starts with."""

    STATEMENT = "statement"
    CARRIED = "carried"
    LITERATURE = "literature"
    ROUTE = "route"  # route/ROUND/NAME, and route/ROUND/NAME/repair-TURN
    RECHECK = "recheck"
    PANEL = "panel"
    PARTIAL = "partial"  # The panel of a partial result.
    MANAGER = "manager"
    WRITE_UP = "write-up"
    LEAN = "lean"


_CHECKING = {LaneKind.CARRIED, LaneKind.ROUTE, LaneKind.RECHECK, LaneKind.PANEL, LaneKind.PARTIAL}


class RouteStatus(StrEnum):
    ACTIVE = "active"
    REOPENED = "reopened"  # By hand, and waiting for the next round.
    BLOCKED = "blocked"
    CLOSED = "closed"  # By hand.
    RETIRED = "retired"  # Its explorer was sent elsewhere.
    SUCCEEDED = "succeeded"


@dataclass(frozen=True)
class Route:
    name: str
    family: Family  # As the manager last classed it.
    status: RouteStatus
    rounds: tuple[RouteRound, ...]
    direction: Direction | None  # The manager's latest word since the route's last round.
    gap: str  # What it still lacks.
    drafts: tuple[RouteRound, ...]  # Every draft of every round.

    @property
    def last(self) -> RouteRound:
        return self.rounds[-1]

    @property
    def lemma_ids(self) -> list[str]:
        return [lemma.id for played in self.drafts for lemma in played.lemmas]


@dataclass(frozen=True)
class SearchState:
    params: SearchParams
    stamps: dict[str, str]
    statement: StatementCheck | None
    carried: Examination | None  # The lemmas of `submit --from`, checked again.
    drafts: tuple[RouteRound, ...]
    rechecks: tuple[Recheck, ...]
    reviews: tuple[ManagerReview, ...]
    panels: tuple[Panel, ...]  # Of complete texts.
    partials: tuple[Panel, ...]  # Of partial results. Their passes say nothing of the problem.
    known: Known | None
    write_up: WriteUp | None
    formalizations: dict[str, Formalization]  # By lane.
    checking: bool  # A lane that may bring, or hold, an objection is open.

    @property
    def asks(self) -> Asks:
        return self.statement.asks if self.statement else Asks.STATEMENT

    @cached_property
    def round(self) -> int:
        """The latest round that has begun, or 0."""
        keys = (key.split("/") for key in self.stamps)
        return max((int(key[1]) for key in keys if key[0] == LaneKind.ROUTE), default=0)

    def affords_round(self, funds: Decimal, spent: Decimal) -> bool:
        """Whether what is left would pay for a round like those so far."""
        return funds >= max(self.params.least_funds, spent / (self.round or 1))

    @cached_property
    def rounds(self) -> tuple[RouteRound, ...]:
        """What each route has to show for each round: its last draft that was examined, if any was."""
        shown: dict[tuple[str, int], RouteRound] = {}
        for each in self.drafts:
            if (place := (each.assignment.route, each.assignment.round)) not in shown or each.examination:
                shown[place] = each
        return tuple(shown.values())

    @cached_property
    def examinations(self) -> list[Examination]:
        return [each for each in (self.carried, *(played.examination for played in self.drafts)) if each]

    @cached_property
    def homes(self) -> dict[str, RouteRound]:
        """The draft in which each lemma was written, by the lemma's id."""
        return {lemma.id: each for each in self.drafts for lemma in each.lemmas}

    @cached_property
    def certificates(self) -> list[Certificate]:
        return [certificate for each in self.examinations for certificate in each.certificates]

    @cached_property
    def bank(self) -> dict[str, Banked]:
        return bank(self.examinations, (*self.panels, *self.partials))

    @cached_property
    def audited(self) -> dict[str, Lemma]:
        return {name: one.lemma for name, one in self.bank.items() if one.standing is LemmaStanding.AUDITED}

    @property
    def same(self) -> Groups:
        return tuple(group for review in self.reviews for group in review.same)

    @cached_property
    def repeats(self) -> dict[str, str]:
        """For each audited lemma that says the same as an older one, the id of that."""
        return repeats(self.audited.values(), self.same)

    @cached_property
    def distinct(self) -> dict[str, Lemma]:
        """The audited lemmas, each once."""
        return {each.id: each for each in without_repeats(list(self.audited.values()), self.repeats)}

    @property
    def chosen(self) -> str:
        """The id of the strongest partial result, if the manager's last review names one."""
        name = self.reviews[-1].strongest if self.reviews else ""
        return self.repeats.get(name, name)

    @cached_property
    def docket(self) -> Docket:
        last = {each.assignment.route: each.work for each in self.drafts if each.work}
        unheard = [
            route
            for route, work in last.items()
            if work.claim is Claim.DISPROOF and not work.open_gaps and cut_short(work.computations)
        ]
        # As plain audits: their objections and doubts count, and their passes contradict no other text.
        partial = (
            Examination(written=one.candidate, audit=each) for one in self.partials for each in one.audits
        )
        return Docket([*self.examinations, *partial], self.panels, self.rechecks, unheard)

    @cached_property
    def winner(self) -> Panel | None:
        """The panel that passed a text against which nothing stands. What a retry brings later counts too."""
        return next((panel for panel in self._passed if not panel.conditions), None)

    @cached_property
    def accepted(self) -> Panel | None:
        """The winner, or else the panel that would be one but for the fewest unconfirmed results."""
        if self.winner or self.docket.contradictory:
            return self.winner
        return min(
            reversed(self._passed), key=lambda panel: (_doubts(panel), len(panel.conditions)), default=None
        )

    @cached_property
    def partial(self) -> Panel | None:
        """The panel of the partial result to report, if no complete text has passed.

        One that passed comes before any other, then the manager's choice, then the latest.
        """
        if self.accepted or self.checking:
            return None
        return max(
            reversed(self.partials),
            key=lambda panel: (self.upholds(panel), panel.candidate.lemmas[-1].id == self.chosen),
            default=None,
        )

    @property
    def answered(self) -> bool:
        """Whether a text has passed, on no condition but those that the user offered."""
        return self.accepted is not None and not _doubts(self.accepted)

    @cached_property
    def _passed(self) -> list[Panel]:
        passed = [panel for panel in self.panels if panel.passed and self.stands(panel.candidate)]
        return [] if self.checking else passed

    @cached_property
    def lean(self) -> Formalization | None:
        return self.formalizations.get(lean_key(self.accepted.candidate)) if self.accepted else None

    @cached_property
    def rejected(self) -> set[str]:
        """The gist of every text that is not to be audited again."""
        failed = [each.written for each in self.examinations if each.faulted]
        failed += [panel.candidate for panel in (*self.panels, *self.partials) if panel.rejected]
        return {text.gist for text in failed}

    @cached_property
    def routes(self) -> dict[str, Route]:
        """The routes that have finished a round, oldest first."""
        played: dict[str, list[RouteRound]] = {}
        for each in self.rounds:
            played.setdefault(each.assignment.route, []).append(each)
        return {name: self._route(name, tuple(rounds)) for name, rounds in played.items()}

    def stands(self, text: Candidate) -> bool:
        """Whether no audit has rejected the text, and nothing stands against it."""
        return text.gist not in self.rejected and not self.docket.against(text)

    def sound(self, text: Candidate) -> bool:
        """As `stands`, for a partial result, which no proof or disproof of the problem opposes."""
        audited = all(lemma.id in self.audited for lemma in text.lemmas)
        return audited and text.gist not in self.rejected and not self.docket.flaws(text)

    def upholds(self, partial: Panel) -> bool:
        """Whether the panel passed its partial result, and nothing has been found against that since."""
        return partial.passed and self.sound(partial.candidate)

    def also_proved_as(self, name: str) -> list[str]:
        return [repeat for repeat, first in self.repeats.items() if first == name]

    def drafts_of(self, played: RouteRound) -> list[RouteRound]:
        """Every draft of the same route and round, in order."""
        place = played.assignment.route, played.assignment.round
        return [each for each in self.drafts if (each.assignment.route, each.assignment.round) == place]

    def panels_of(self, played: RouteRound) -> list[Panel]:
        finalists = played.examination.finalists if played.examination else ()
        versions = {text.version for text in finalists}
        return [panel for panel in self.panels if panel.candidate.version in versions]

    def audits_of(self, played: RouteRound) -> list[Audit]:
        """The audits of the round's own text: its auditor's, and those of its panels."""
        if (examined := played.examination) is None:
            return []
        panels = [panel for panel in self.panels if panel.candidate.version == examined.written.version]
        return [*filter(None, [examined.audit]), *(audit for panel in panels for audit in panel.audits)]

    def objections(self, played: RouteRound) -> list[Gap]:
        """The objections that stand against the round's own text."""
        return [gap for audit in self.audits_of(played) for gap in audit.objections]

    def gains(self, played: RouteRound) -> list[Lemma]:
        """The round's lemmas that are in the bank, less those that an earlier round already had."""
        earlier = (each for each in self.drafts if each.assignment.round < played.assignment.round)

        def said(lemma: Lemma) -> str:
            return self.audited.get(self.repeats.get(lemma.id, ""), lemma).statement

        known = {said(lemma) for each in earlier for lemma in each.lemmas}
        lemmas = (lemma for each in self.drafts_of(played) for lemma in each.lemmas)
        gained = {said(each): each for each in lemmas if each.id in self.audited}
        return [lemma for statement, lemma in gained.items() if statement not in known]

    def _route(self, name: str, rounds: tuple[RouteRound, ...]) -> Route:
        last = rounds[-1]
        entries = [
            (review.round, entry)
            for review in self.reviews
            for entry in review.directions
            if entry.route == name
        ]
        recent = [entry for number, entry in entries if number >= last.assignment.round]
        named = next((entry.family for _, entry in reversed(entries) if entry.family), None)
        family = last.assignment.family
        if named and Family(name=named).key != family.key:
            family = Family(name=named)
        conditions = (each for panel in self.panels_of(last)[-1:] for each in panel.conditions)
        gaps = [
            *(f"A source for {each.name}." for each in conditions),
            *(entry.gap for entry in reversed(recent)),
            *(gap.text for gap in self.objections(last)),
            *(last.work.open_gaps if last.work else ()),
            last.fault,
        ]
        status = self._status(name, last, recent)
        gap = "" if status is RouteStatus.SUCCEEDED else next(filter(None, gaps), "")
        drafts = tuple(each for each in self.drafts if each.assignment.route == name)
        return Route(name, family, status, rounds, recent[-1] if recent else None, gap, drafts)

    def _status(self, name: str, last: RouteRound, recent: list[Direction]) -> RouteStatus:
        if self.winner and self.winner.candidate.route == name:
            return RouteStatus.SUCCEEDED
        by_hand = [
            each for each in self.params.steering if each.action is not Action.HINT and each.text == name
        ]
        if by_hand and by_hand[-1].action is Action.CLOSE:
            return RouteStatus.CLOSED
        if by_hand and by_hand[-1].round > last.assignment.round:
            return RouteStatus.REOPENED
        circular = any(gap.blocks_route for gap in self.objections(last))
        if circular or any(entry.blocked for entry in recent):
            return RouteStatus.BLOCKED
        return RouteStatus.ACTIVE if route_key(self.round, name) in self.stamps else RouteStatus.RETIRED


def _doubts(panel: Panel) -> int:
    return sum(each.source is Source.UNVERIFIED for each in panel.conditions)


def _with_outside(panel: Panel) -> Panel:
    """The panel with its word on each outside result, which the first release did not store."""
    return panel.model_copy(update={"outside": outside_results(panel)})


def route_key(number: int, route: str, turn: int = 0) -> str:
    return f"{LaneKind.ROUTE}/{number}/{route}" + (f"/repair-{turn}" if turn else "")


def lean_key(text: Candidate) -> str:
    return f"{LaneKind.LEAN}/{text.id}"


def fold(params: SearchParams, progress: Progress) -> SearchState:
    return fold_results(params, progress.results(), progress.stamps())


def fold_results(params: SearchParams, results: Mapping[str, Json], stamps: dict[str, str]) -> SearchState:
    """The state of a search with these results of its closed lanes, and these stamps of all its lanes."""
    open_kinds = {key.split("/")[0] for key in stamps.keys() - results.keys()}

    def by_lane(kind: LaneKind, shape: type[F]) -> dict[str, F]:
        return {key: shape.model_validate(each) for key, each in results.items() if key.split("/")[0] == kind}

    def every(kind: LaneKind, shape: type[F]) -> tuple[F, ...]:
        return tuple(by_lane(kind, shape).values())

    def latest(kind: LaneKind, shape: type[F]) -> F | None:
        return next(reversed(every(kind, shape)), None)

    return SearchState(
        params=params,
        stamps=stamps,
        statement=latest(LaneKind.STATEMENT, StatementCheck),
        carried=latest(LaneKind.CARRIED, Examination),
        drafts=every(LaneKind.ROUTE, RouteRound),
        rechecks=every(LaneKind.RECHECK, Recheck),
        reviews=every(LaneKind.MANAGER, ManagerReview),
        panels=tuple(map(_with_outside, every(LaneKind.PANEL, Panel))),
        partials=every(LaneKind.PARTIAL, Panel),
        known=latest(LaneKind.LITERATURE, Known),
        write_up=latest(LaneKind.WRITE_UP, WriteUp),
        formalizations=by_lane(LaneKind.LEAN, Formalization),
        checking=bool(open_kinds & _CHECKING),
    )
