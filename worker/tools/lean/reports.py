"""What the workbench is asked, and what it reports. None of it is a verdict.

The fields are explained beside their twins in lean/Workbench. Offsets count characters.
"""

import re
from typing import Literal

from models.frozen import Frozen
from worker.tools.lean.kernel import may_have_kernel_bugs

_EXAMPLE = re.compile(r"(?:.*\.)?example_\d+_\d+")  # The name that the workbench gives to an example.
_PRIVATE = re.compile(r"^_private\..*?\.0\.")


def shown_name(name: str) -> str:
    """A declaration's name as its author wrote it."""
    return _EXAMPLE.sub("example", _PRIVATE.sub("", name))


class Goal(Frozen):
    text: str
    is_proof: bool
    key: str = ""
    definitions: tuple[str, ...] = ()
    intros: tuple[str, ...] = ()
    inductive_variables: tuple[str, ...] = ()
    counterexample: str | None = None


class Sorry(Frozen):
    start: int
    stop: int
    is_tactic: bool = True
    crowded: bool = False
    goals: tuple[Goal, ...] = ()


class Note(Frozen):
    """One of Lean's messages."""

    severity: Literal["information", "warning", "error"]
    line: int
    column: int
    text: str


class Refused(Frozen):
    start: int
    what: str


class Command(Frozen):
    """One command of a text, such as a theorem, after Lean has elaborated it."""

    start: int
    stop: int
    plain: bool = True
    notes: tuple[Note, ...] = ()
    declared: tuple[str, ...] = ()
    arity: int = 0
    heartbeats: int = 0
    holes: tuple[Sorry, ...] = ()
    hidden_sorry: bool = False
    axioms: tuple[str, ...] = ()
    mentions: tuple[str, ...] = ()
    rests_on: tuple[str, ...] = ()
    unexamined: str | None = None
    types_and_code: tuple[str, ...] = ()
    refused: tuple[Refused, ...] = ()
    expected: str | None = None

    @property
    def errors(self) -> list[Note]:
        return [note for note in self.notes if note.severity == "error"]


class Trial(Frozen):
    text: str
    seconds: int
    heartbeats: int | None = None
    settles: tuple[int, int] | None = None


class Part(Frozen):
    text: str
    trials: tuple[Trial, ...] = ()
    axioms: tuple[str, ...] = ()


class Trials(Frozen):
    """A file in parts, with texts to try after each. All are tried in one start of Lean."""

    task: Literal["trials"] = "trials"
    parts: tuple[Part, ...]
    challenge: str | None = None  # The source of the module `Challenge`, if the file imports that.
    project: str | None = None


class LeanOutcome(Frozen):
    """How one trial ended."""

    commands: tuple[Command, ...] = ()
    failure: str | None = None  # Lean itself was stopped, or crashed.
    skipped: bool = False


class Outcomes(Frozen):
    parts: tuple[tuple[LeanOutcome, ...], ...]


class SurveyRequest(Frozen):
    task: Literal["survey"] = "survey"
    source: str
    challenge: str | None = None
    project: str | None = None


class Survey(Frozen):
    """A file's commands that have holes, or else why it does not compile."""

    commands: tuple[Command, ...] = ()
    complaint: str | None = None
    lean_version: str | None = None
    libraries: tuple[str, ...] = ()

    @property
    def kernel_bugs(self) -> bool:
        return may_have_kernel_bugs(self.lean_version)
