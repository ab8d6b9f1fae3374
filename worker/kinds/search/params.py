"""A search's settings, as its run stores them."""

from decimal import Decimal
from enum import StrEnum

from models.frozen import Frozen
from worker.kinds.search.assumptions import Assumption
from worker.kinds.search.records import Aim, DeadRoute, Family
from worker.proof.roles.auditor import PANEL_SIZE
from worker.proof.roles.cast import Cast
from worker.proof.roles.choices import Choices
from worker.proof.roles.hunter import EXPERIMENTS
from worker.proof.roles.lab import Lab
from worker.proof.state.formalizer_records import LeanParams
from worker.proof.state.records import Lemma
from worker.tools.library.passages import Shelf

REPAIRS = 3  # Turns for each route in each round, unless the user says otherwise.


class Action(StrEnum):
    HINT = "hint"
    CLOSE = "close"
    REOPEN = "reopen"


class Steer(Frozen):
    """Something that the user did by hand."""

    action: Action
    text: str  # The hint, or the route's name.
    round: int  # The first that it affects.


class Inheritance(Frozen):
    """What `submit --from` takes from an earlier run, not yet checked against the new statement."""

    run: str
    lemmas: tuple[Lemma, ...] = ()
    dead_routes: tuple[DeadRoute, ...] = ()
    routes: int = 0  # How many route names are taken, so that no lemma's id is used twice.
    doubted: tuple[str, ...] = ()  # The outside results that an auditor could not confirm.


class SearchParams(Frozen):
    problem: str
    cast: Cast
    choices: Choices = Choices()
    references: str = ""
    subject: str = "general"
    families: tuple[Family, ...] = ()
    checklist: tuple[str, ...] = ()
    aim: Aim = Aim.EITHER
    explorers: int = 4
    rounds: int | None = 2  # None is `auto`.
    least_funds: Decimal = Decimal(0)  # With `auto`, no round starts on less.
    final_auditors: int = PANEL_SIZE
    experiments: int = EXPERIMENTS
    baseline: bool = False
    awaits_approval: bool = False
    steering: tuple[Steer, ...] = ()
    inheritance: Inheritance | None = None
    lean: LeanParams | None = None
    # The defaults from here on are those of a search that was stored before these fields existed.
    # One with no `lab` also has no computations, sides or rechecks.
    lab: Lab | None = None
    direct: bool = False
    draft: str = ""  # The user's own text, which takes the place of the direct attempt.
    repairs: int = 0
    assumptions: tuple[Assumption, ...] = ()
    added_references: tuple[str, ...] = ()  # One for each `resume --reference`.
    shelves: tuple[Shelf, ...] = ()  # The references that are looked up, and not shown whole.

    def references_after(self, added: int) -> str:
        """The references after `added` additions, newest first, since the end may be cut. A lane keeps those
        that it began with: whether a quotation is found changes a text, and so its jobs' keys."""
        return "\n\n".join(filter(None, (*reversed(self.added_references[:added]), self.references)))

    @property
    def all_references(self) -> str:
        return self.references_after(len(self.added_references))

    @property
    def inherited_lemmas(self) -> tuple[Lemma, ...]:
        return self.inheritance.lemmas if self.inheritance else ()

    @property
    def inherited_doubts(self) -> tuple[str, ...]:
        return self.inheritance.doubted if self.inheritance else ()

    @property
    def hints(self) -> tuple[str, ...]:
        return tuple(steer.text for steer in self.steering if steer.action is Action.HINT)
