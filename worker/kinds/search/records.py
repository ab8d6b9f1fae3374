"""What the lanes of a search store about its routes."""

from enum import StrEnum
from operator import not_

from pydantic import Field

from models.frozen import Frozen
from worker.kinds.search.repeats import Groups
from worker.proof.state.records import Asks, Claim, Computation, Examination, Execution, Lemma, OutsideResult

FREE_ROUTE = "X"  # The route of the direct attempt, or of the user's draft. Its first round is 0.
ONLY_REPEATS = "all its lemmas are in the bank already"  # A draft's `fault`.


class Aim(StrEnum):
    PROVE = "prove"
    DISPROVE = "disprove"
    EITHER = "either"


class Family(Frozen):
    name: str
    idea: str = ""

    @property
    def key(self) -> str:
        return "".join(filter(str.isalnum, self.name.casefold()))


class Work(Frozen):
    """What an explorer hands in."""

    claim: Claim
    argument: str = ""
    lemmas: tuple[Lemma, ...] = ()
    outside: tuple[OutsideResult, ...] = ()
    open_gaps: tuple[str, ...] = ()
    answers: str = ""  # To earlier objections.
    cites: tuple[str, ...] = ()  # The lemmas that its argument names, singly or in a range.
    remarks: tuple[str, ...] = ()  # What the reply says beside the work. No auditor sees them.
    computations: tuple[Computation, ...] = ()
    nothing: bool = Field(default=False, exclude_if=not_)  # Its author says that it has proved nothing.


class Move(StrEnum):
    """What a route does next. A stuck route goes down the last three in order."""

    START = "start"
    EXTEND = "extend"
    # These two values are stored, and are the manager's words.
    REVISE_PROOF = "mend-proof"
    REVISE_PLAN = "mend-plan"
    START_ANEW = "start-anew"


class Assignment(Frozen):
    route: str
    round: int
    seat: int
    family: Family
    move: Move = Move.START
    note: str = ""  # From the manager.
    mechanism: str = ""  # The new idea for which a blocked route was reopened.
    shared: tuple[str, ...] = ()  # Other routes' lemmas, passed on in this round or before.
    origin: str = ""  # Why a new or reopened route got its seat. For the user; no explorer sees it.
    turn: int = 0  # Of repair, within the round.
    aim: Aim | None = None  # The side that it takes, where the user leaves that open.

    @property
    def prefix(self) -> str:
        """What its lemmas' ids start with, such as "A2."."""
        return f"{self.route}{self.round}."

    @property
    def informed(self) -> bool:
        return bool(self.note or self.mechanism or self.shared)


class RouteRound(Frozen):
    """One draft of a route: the first of a round, or a repair."""

    assignment: Assignment
    plan: str = ""
    work: Work | None = None
    experiments: tuple[Execution, ...] = ()
    breaches: tuple[str, ...] = ()  # Of the output contract, still there after the work was sent back.
    fault: str | None = None  # Why nothing was audited.
    examination: Examination | None = None

    @property
    def lemmas(self) -> tuple[Lemma, ...]:
        return self.work.lemmas if self.work else ()


class DeadRoute(Frozen):
    """A route of the run that `submit --from` builds on."""

    route: str
    family: Family
    obstacle: str
    still_dead: bool | None = None  # Under the new statement. None when that could not be checked.


class Soundness(StrEnum):
    CLEAR = "clear"
    AMBIGUOUS = "ambiguous"
    SUSPECT = "suspect"  # It looks false or empty as written.


class StatementCheck(Frozen):
    soundness: Soundness | None = None
    asks: Asks = Asks.STATEMENT
    wants_best: bool = Field(default=False, exclude_if=not_)  # An object with a score, as `optimize` seeks.
    restatement: str = ""
    readings: str = ""  # Degenerate cases and other ways to read it.
    families: tuple[Family, ...] = ()
    dead_routes: tuple[DeadRoute, ...] = ()
    fault: str | None = None


class Direction(Frozen):
    """The manager's entry for one route in the route ledger."""

    route: str
    family: str = ""
    blocked: bool = False
    gap: str = ""
    move: Move | None = None
    note: str = ""
    mechanism: str = ""
    share: tuple[str, ...] = ()


class ManagerReview(Frozen):
    round: int
    summary: str = ""
    directions: tuple[Direction, ...] = ()
    families: tuple[Family, ...] = ()  # Untried ones, best first.
    fault: str | None = None
    same: Groups = Field(default=(), exclude_if=not_)
    strongest: str = Field(default="", exclude_if=not_)  # The id of the best partial result so far.


class Bearing(StrEnum):
    """What a paper claims of the problem, the weightiest first."""

    SETTLES = "settles"
    PARTIAL = "partial"
    RELATED = "related"


class Paper(Frozen):
    """A paper as a service gave it. Only `bearing` and `says` are a model's."""

    arxiv: str = ""
    title: str = ""
    authors: tuple[str, ...] = ()
    year: int | None = None
    opened: bool = False
    withdrawn: bool = False
    bearing: Bearing = Bearing.RELATED
    says: str = ""


class Known(Frozen):
    """What a look for the problem found in the literature."""

    papers: tuple[Paper, ...] = ()
    queries: tuple[str, ...] = ()
    down: tuple[str, ...] = ()  # A sentence on each service that gave no answer.
    left_out: int = 0  # Papers that the model named, and no service returned.
    fault: str | None = None


class WriteUp(Frozen):
    text: str = ""
    fault: str | None = None
