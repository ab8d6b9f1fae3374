"""Folds the lanes of a search, finished or not, into one picture. The planner and every view read this."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TypeVar

from models.frozen import Frozen
from worker.kinds.search.params import Action, SearchParams
from worker.kinds.search.records import Direction, Family, ManagerReview, RouteRound, StatementCheck, WriteUp
from worker.planning.contract import Progress
from worker.proof.state.bank import Banked, Standing, bank
from worker.proof.state.formalizer_records import Formalization
from worker.proof.state.obstacles import Docket
from worker.proof.state.records import Candidate, Certificate, Examination, Gap, GapKind, Lemma, Panel

F = TypeVar("F", bound=Frozen)


class LaneKind(StrEnum):
    """What a lane's key starts with."""

    STATEMENT = "statement"
    CARRIED = "carried"
    ROUTE = "route"  # route/ROUND/NAME
    PANEL = "panel"
    MANAGER = "manager"
    WRITE_UP = "write-up"
    LEAN = "lean"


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

    @property
    def last(self) -> RouteRound:
        return self.rounds[-1]

    @property
    def lemma_ids(self) -> list[str]:
        return [lemma.id for played in self.rounds if played.work for lemma in played.work.lemmas]


@dataclass(frozen=True)
class SearchState:
    params: SearchParams
    stamps: dict[str, str]
    statement: StatementCheck | None
    carried: Examination | None  # The lemmas of `submit --from`, checked again.
    rounds: tuple[RouteRound, ...]
    reviews: tuple[ManagerReview, ...]
    panels: tuple[Panel, ...]
    write_up: WriteUp | None
    formalizations: dict[str, Formalization]  # By lane.
    checking: bool  # A lane that may bring, or hold, an objection is open.

    @cached_property
    def round(self) -> int:
        """The latest that has begun, or 0."""
        keys = (key.split("/") for key in self.stamps)
        return max((int(key[1]) for key in keys if key[0] == LaneKind.ROUTE), default=0)

    @cached_property
    def examinations(self) -> list[Examination]:
        return [each for each in (self.carried, *(played.examination for played in self.rounds)) if each]

    @cached_property
    def certificates(self) -> list[Certificate]:
        return [certificate for each in self.examinations for certificate in each.certificates]

    @cached_property
    def bank(self) -> dict[str, Banked]:
        return bank(self.examinations, self.panels)

    @cached_property
    def audited(self) -> dict[str, Lemma]:
        return {name: each.lemma for name, each in self.bank.items() if each.standing is Standing.AUDITED}

    @cached_property
    def docket(self) -> Docket:
        return Docket(self.examinations, self.panels)

    @cached_property
    def winner(self) -> Panel | None:
        """The panel that passed a text against which nothing stands. What a retry brings later counts too."""
        passed = (panel for panel in self.panels if panel.passed and self.stands(panel.candidate))
        return None if self.checking else next(passed, None)

    @cached_property
    def lean(self) -> Formalization | None:
        return self.formalizations.get(lean_key(self.winner.candidate)) if self.winner else None

    @cached_property
    def rejected(self) -> set[str]:
        """The gist of every text that is not to be audited again."""
        failed = [each.written for each in self.examinations if each.faulted]
        return {text.gist for text in failed + [panel.candidate for panel in self.panels if panel.rejected]}

    @cached_property
    def routes(self) -> dict[str, Route]:
        """Those that have finished a round, oldest first."""
        played: dict[str, list[RouteRound]] = {}
        for each in self.rounds:
            played.setdefault(each.assignment.route, []).append(each)
        return {name: self._route(name, tuple(rounds)) for name, rounds in played.items()}

    def stands(self, text: Candidate) -> bool:
        """No audit has rejected it, and nothing stands against it."""
        return text.gist not in self.rejected and not self.docket.against(text)

    def panels_of(self, played: RouteRound) -> list[Panel]:
        finalists = played.examination.finalists if played.examination else ()
        return [panel for panel in self.panels if panel.candidate.id in {text.id for text in finalists}]

    def objections(self, played: RouteRound) -> list[Gap]:
        """Those that stand against the round's own text, from its auditor and its panel."""
        if (examined := played.examination) is None:
            return []
        panels = [panel for panel in self.panels if panel.candidate.id == examined.written.id]
        found = examined.audit.objections if examined.audit else []
        return found + [gap for panel in panels for gap in panel.objections]

    def gains(self, played: RouteRound) -> list[Lemma]:
        """The round's lemmas that are in the bank, less those that an earlier round already had."""
        earlier = (each.work for each in self.rounds if each.assignment.round < played.assignment.round)
        known = {lemma.statement for work in earlier if work for lemma in work.lemmas}
        lemmas = played.work.lemmas if played.work else ()
        return [lemma for lemma in lemmas if lemma.id in self.audited and lemma.statement not in known]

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
        gaps = [
            *(entry.gap for entry in reversed(recent)),
            *(gap.text for gap in self.objections(last)),
            *(last.work.open_gaps if last.work else ()),
            last.fault,
        ]
        status = self._status(name, last, recent)
        gap = "" if status is RouteStatus.SUCCEEDED else next(filter(None, gaps), "")
        return Route(name, family, status, rounds, recent[-1] if recent else None, gap)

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
        circular = any(gap.kind is GapKind.CIRCULAR for gap in self.objections(last))
        if circular or any(entry.blocked for entry in recent):
            return RouteStatus.BLOCKED
        return RouteStatus.ACTIVE if route_key(self.round, name) in self.stamps else RouteStatus.RETIRED


def route_key(number: int, route: str) -> str:
    return f"{LaneKind.ROUTE}/{number}/{route}"


def lean_key(text: Candidate) -> str:
    return f"{LaneKind.LEAN}/{text.id}"


def fold(params: SearchParams, progress: Progress) -> SearchState:
    results, stamps = progress.results(), progress.stamps()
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
        rounds=every(LaneKind.ROUTE, RouteRound),
        reviews=every(LaneKind.MANAGER, ManagerReview),
        panels=every(LaneKind.PANEL, Panel),
        write_up=latest(LaneKind.WRITE_UP, WriteUp),
        formalizations=by_lane(LaneKind.LEAN, Formalization),
        checking=not open_kinds.isdisjoint((LaneKind.CARRIED, LaneKind.ROUTE, LaneKind.PANEL)),
    )
