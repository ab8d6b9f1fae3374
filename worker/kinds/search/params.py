"""A search's settings, as its run stores them."""

from decimal import Decimal
from enum import StrEnum

from models.frozen import Frozen
from worker.kinds.search.assumptions import Assumption
from worker.kinds.search.records import Aim, DeadRoute, Family
from worker.proof.roles.choices import Choices
from worker.proof.roles.judge import PANEL_SIZE
from worker.proof.roles.setup import RoleSetup
from worker.proof.state.formalizer_records import LeanParams
from worker.proof.state.records import Lemma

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


class SearchParams(RoleSetup):
    problem: str
    choices: Choices = Choices()
    subject: str = "general"
    families: tuple[Family, ...] = ()
    aim: Aim = Aim.EITHER
    explorers: int = 4
    rounds: int | None = 2  # None is `auto`.
    least_funds: Decimal = Decimal(0)  # With `auto`, no round starts on less.
    final_auditors: int = PANEL_SIZE
    baseline: bool = False
    awaits_approval: bool = False
    steering: tuple[Steer, ...] = ()
    inheritance: Inheritance | None = None
    lean: LeanParams | None = None
    direct: bool = True
    draft: str = ""  # The user's own text, which takes the place of the direct attempt.
    repairs: int = REPAIRS
    assumptions: tuple[Assumption, ...] = ()
    added_references: tuple[str, ...] = ()  # One for each `resume --reference`.

    def references_after(self, added: int) -> str:
        """The references after `added` additions, newest first. A lane keeps those that it
        began with: whether a quotation is found changes a text, and so its jobs' keys."""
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
