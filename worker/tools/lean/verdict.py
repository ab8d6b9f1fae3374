"""What the gate is asked, and what it answers."""

from enum import StrEnum
from typing import Literal

from models.frozen import Frozen
from worker.tools.lean.kernel import may_have_kernel_bugs

# Passes wherever the gate works, so its verdict tells of the toolchain alone.
TRIVIAL_CHALLENGE = "def Goal : Prop := True\n"
UNEXAMINED = "command"  # Names a `Declaration` that is a command which the gate cannot examine.
NAMELESS = ("example", UNEXAMINED)  # Stand for the name of a `Declaration` that has none.


class GateRequest(Frozen):
    """A request to the gate of `def Goal`. Stored job keys hold a hash of it, so it can gain no field."""

    challenge: str
    solution: str | None = None  # None checks the challenge alone.
    disproof: bool = False  # The solution must prove `¬ Goal`.
    project: str | None = None  # A Lake project's folder.


class DraftedStatement(Frozen):
    """A request to check a challenge that a model wrote, and so is trusted no more than a solution."""

    task: Literal["drafted"] = "drafted"
    challenge: str
    project: str | None = None


class FilledFile(Frozen):
    """A request to the gate of an ordinary file."""

    task: Literal["filled"] = "filled"
    original: str
    filled: str
    project: str | None = None


class Declaration(Frozen):
    """A theorem of an ordinary file, or anything else in it that had a hole."""

    name: str
    line: int  # In the original.
    flaw: str | None = None  # Why it is not proved, such as "rests on `sorry`".
    inherited: bool = False  # The original had the flaw, and no hole here. It fails nothing else.

    @property
    def label(self) -> str:
        return f"The {self.name} on line {self.line}" if self.name in NAMELESS else f"`{self.name}`"


class LeanFault(StrEnum):
    SETUP = "setup"  # The machine's: nothing was checked.
    CHALLENGE = "challenge"  # Or the original's.
    SOLUTION = "solution"  # Or the filled file's.
    KERNEL = "kernel"  # This Lean's kernel has bugs that the text might reach, so it was not checked.


class LeanVerdict(Frozen):
    accepted: bool
    fault: LeanFault | None = None
    reason: str | None = None
    log: str = ""  # The compiler's messages: help for a correction, and evidence of nothing.
    meaning: str | None = None  # `Goal` and the definitions under it, as the kernel has them.
    axioms: tuple[str, ...] = ()
    lean_version: str | None = None
    libraries: tuple[str, ...] = ()  # Those that may be imported.
    # Of an ordinary file, and only once all its statements and definitions are found unchanged.
    declarations: tuple[Declaration, ...] = ()

    @property
    def kernel_bugs(self) -> bool:
        return may_have_kernel_bugs(self.lean_version)

    @property
    def complaint(self) -> str:
        return f"{self.reason}\n{self.log}".strip()
