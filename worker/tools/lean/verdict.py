"""What the gate is asked, and what it answers."""

from enum import StrEnum

from models.frozen import Frozen

# Passes wherever the gate works, so its verdict tells of the toolchain alone.
TRIVIAL_CHALLENGE = "def Goal : Prop := True\n"


class Submission(Frozen):
    challenge: str
    solution: str | None = None  # None checks the challenge alone.
    disproof: bool = False  # The solution must prove `¬ Goal`.
    project: str | None = None  # A Lake project's folder.


class LeanFault(StrEnum):
    SETUP = "setup"  # The machine's: nothing was checked.
    CHALLENGE = "challenge"
    SOLUTION = "solution"


class LeanVerdict(Frozen):
    accepted: bool
    fault: LeanFault | None = None
    reason: str | None = None
    log: str = ""  # The compiler's messages: help for mending, and evidence of nothing.
    meaning: str | None = None  # `Goal` and the definitions under it, as the kernel has them.
    axioms: tuple[str, ...] = ()
    lean_version: str | None = None
    libraries: tuple[str, ...] = ()  # Those that may be imported.

    @property
    def complaint(self) -> str:
        return f"{self.reason}\n{self.log}".strip()
