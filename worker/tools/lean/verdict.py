"""What the gate is asked, and what it answers."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from models.frozen import Frozen
from worker.tools.lean.kernel import may_have_kernel_bugs
from worker.tools.lean.setup import LeanLimits, Setup

# Passes wherever the gate works, so its verdict tells of the toolchain alone.
TRIVIAL_CHALLENGE = "def Goal : Prop := True\n"
UNEXAMINED = "command"  # Names a `Declaration` that is a command which the gate cannot examine.
NAMELESS = ("example", UNEXAMINED)  # Stand for the name of a `Declaration` that has none.


class GateRequest(Frozen):
    """A request to the gate of `def Goal`. Stored job keys hold a hash of it, so a new field is left out."""

    challenge: str
    solution: str | None = None  # None checks the challenge alone.
    disproof: bool = False  # The solution must prove `¬ Goal`.
    project: str | None = None  # A Lake project's folder.
    limits: LeanLimits = Field(default=LeanLimits(), exclude_if=lambda limits: limits == LeanLimits())


class DraftedStatement(Frozen):
    """A request to check a challenge that a model wrote, and so is trusted no more than a solution."""

    task: Literal["drafted"] = "drafted"
    challenge: str
    project: str | None = None
    limits: LeanLimits = Field(default=LeanLimits(), exclude_if=lambda limits: limits == LeanLimits())


class FilledFile(Frozen):
    """A request to the gate of an ordinary file."""

    task: Literal["filled"] = "filled"
    original: str
    filled: str
    setup: Setup = Setup()
    answers: bool = False  # A hole that stands for data may be filled too.
    module: str | None = None  # The run's module whose imports, name and options both texts have.


class FilledProject(Frozen):
    """A request to the gate of a project, whose original is the run's modules."""

    task: Literal["project"] = "project"
    filled: dict[str, str]  # By module, the sources that differ from the original's.
    judged: tuple[str, ...]  # The modules whose statements must all be proved.
    setup: Setup
    answers: bool = False


class Declaration(Frozen):
    """A theorem of an ordinary file, or anything else in it that had a hole."""

    name: str
    line: int  # In the original.
    flaw: str | None = None  # Why it is not proved, such as "rests on `sorry`".
    inherited: bool = False  # The original had the flaw, and no hole here. It fails nothing else.
    file: str | None = None  # Its module's path, in a project.

    @property
    def label(self) -> str:
        return f"The {self.name} on line {self.line}" if self.name in NAMELESS else f"`{self.name}`"


class SuppliedAnswer(Frozen):
    """What stands in the filled file where the original has a `sorry` that is no proof."""

    name: str  # Of its declaration.
    line: int  # Of that, in the original.
    file: str | None = None
    answer: str  # As the kernel has it, followed by the added definitions under it.


class LeanFault(StrEnum):
    SETUP = "setup"  # The machine's: nothing was checked.
    CHALLENGE = "challenge"  # Or the original's.
    SOLUTION = "solution"  # Or the filled file's.
    KERNEL = "kernel"  # This Lean's kernel has bugs that the text might reach, so it was not checked.


class LeanVerdict(Frozen):
    accepted: bool
    fault: LeanFault | None = None
    reason: str | None = None
    file: str | None = None  # Of several, the one that did not compile or had more changed than proofs.
    log: str = ""  # The compiler's messages: help for a correction, and evidence of nothing.
    meaning: str | None = None  # `Goal` and the definitions under it, as the kernel has them.
    axioms: tuple[str, ...] = ()
    lean_version: str | None = None
    libraries: tuple[str, ...] = ()  # Those that may be imported.
    # Of an ordinary file, and only once all its statements and definitions are found unchanged.
    declarations: tuple[Declaration, ...] = ()
    answers: tuple[SuppliedAnswer, ...] = ()

    @property
    def kernel_bugs(self) -> bool:
        return may_have_kernel_bugs(self.lean_version)

    @property
    def complaint(self) -> str:
        return f"{self.reason}\n{self.log}".strip()
