"""The settings of a run that judges mathematics, by which its roles work alike in every kind of run."""

from operator import not_

from pydantic import Field

from models.frozen import Frozen
from worker.proof.roles.cast import Cast
from worker.tools.library.passages import Shelf
from worker.tools.sandbox.libraries import SECONDS

EXPERIMENTS = 5  # For each conversation, unless the user says otherwise.


class Lab(Frozen):
    """How much the roles may compute."""

    experiments: int = EXPERIMENTS
    seconds: int = SECONDS  # For each program.


class RoleSetup(Frozen):
    cast: Cast
    checklist: tuple[str, ...] = ()
    references: str = ""  # Those that are shown whole.
    shelves: tuple[Shelf, ...] = ()  # Those that are looked up.
    lab: Lab = Lab()
    web: bool = Field(default=False, exclude_if=not_)  # Queries may go to others than the provider.

    @property
    def tools(self) -> tuple[str, ...]:
        """Those that its workers need, apart from a library's."""
        return ("python", "literature") if self.web else ("python",)
