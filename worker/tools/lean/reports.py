"""What the workbench is asked, and what it reports. None of it is a verdict.

The fields are explained beside their twins in lean/Workbench. Offsets count characters.
"""

import re
from typing import Literal

from models.frozen import Frozen
from worker.tools.lean.kernel import may_have_kernel_bugs
from worker.tools.lean.setup import LeanFile, Setup
from worker.tools.lean.sources import Span

# A command in which this follows a `sorry` also defines `CLAIM`: that hole's goal, with all its variables and
# hypotheses, as one closed proposition.
CLAIM_MARK, CLAIM = " /- claim -/", "HoleClaim"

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

    def moved(self, characters: int) -> "Sorry":
        return self.model_copy(update={"start": self.start + characters, "stop": self.stop + characters})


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


class Step(Frozen):
    """Whole commands. A running Lean remembers its state after each step, so one that recurs is free."""

    text: str
    written: tuple[Span, ...] = ()  # What a model wrote of it.


class Trial(Frozen):
    """Steps that are elaborated one after another, also after an error."""

    steps: tuple[Step, ...]
    seconds: int
    heartbeats: int | None = None  # In thousands.
    # If this span of the last step is left with no hole and nothing fails, the part's later trials end.
    settles: Span | None = None


class Part(Frozen):
    """The trials at one place of a file. Each begins from the file up to there."""

    place: int
    trials: tuple[Trial, ...]
    axioms: tuple[str, ...] = ()  # With the open declarations, what a trial may rest on and still settle it.


class Trials(Frozen):
    task: Literal["trials"] = "trials"
    setup: Setup
    file: LeanFile
    parts: tuple[Part, ...]


class LeanOutcome(Frozen):
    """How one trial ended."""

    steps: tuple[tuple[Command, ...], ...] = ()  # For all its steps, or for none. Offsets are into each.
    failure: str | None = None  # Lean itself was stopped, or crashed.
    skipped: bool = False
    near: dict[str, tuple[str, ...]] = {}  # For each unknown name that a model wrote, signatures of the like.


class Outcomes(Frozen):
    parts: tuple[tuple[LeanOutcome, ...], ...]


class Lookup(Frozen):
    """Questions about what may be used at one place of a file."""

    task: Literal["lookup"] = "lookup"
    setup: Setup
    file: LeanFile
    place: int
    searches: tuple[str, ...] = ()  # Each is looked for among the names, and in the sources.
    reads: tuple[str, ...] = ()  # Each names a declaration, or a module and perhaps a line.
    characters: int  # The most of all the answers together.


class Found(Frozen):
    """A text for the model, for each question of a `Lookup`."""

    searches: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()


class SurveyRequest(Frozen):
    task: Literal["survey"] = "survey"
    setup: Setup
    files: dict[str, LeanFile]  # By path.


class Fault(Frozen):
    """A command that does not compile, or that is left out since it may need one that does not."""

    start: int
    stop: int  # With these spans blanked, the file compiles.
    name: str | None = None  # Of its declaration.
    message: str  # Lean's, or why it is blocked.
    blocked: bool = False


class Survey(Frozen):
    """A file's commands that have holes and those that fail, or else why none of it can be read."""

    commands: tuple[Command, ...] = ()
    faults: tuple[Fault, ...] = ()
    complaint: str | None = None
    lean_version: str | None = None
    libraries: tuple[str, ...] = ()

    @property
    def kernel_bugs(self) -> bool:
        return may_have_kernel_bugs(self.lean_version)


class Surveys(Frozen):
    """By path: each file that was asked for, and any other module of the run that has a fault."""

    files: dict[str, Survey]
