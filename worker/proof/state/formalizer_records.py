"""What a run stores about formalising its result."""

from enum import StrEnum

from models.frozen import Frozen
from worker.proof.lean.records import ProverParams
from worker.tools.lean.setup import LeanLimits

PROVER_REPLIES = 100  # The audited proof stands without Lean, so it may not take all of a search's money.


class LeanParams(Frozen):
    statement: str | None = None  # The user's own Challenge.lean.
    project: str | None = None  # A Lake project's folder on the producer's machine.
    limits: LeanLimits = LeanLimits()
    prover: ProverParams = ProverParams(attempts=PROVER_REPLIES)


class LeanStatus(StrEnum):
    CHECKED = "checked"
    STATEMENT_REJECTED = "statement-rejected"
    NOT_PROVED = "not-proved"
    UNAVAILABLE = "unavailable"


class Formalization(Frozen):
    status: LeanStatus
    reason: str | None = None  # Why it is not checked.
    statement: str | None = None  # Challenge.lean. Its `Goal` is the problem's claim, also for a disproof.
    supplied: bool = False  # The statement is the user's own.
    meaning: str | None = None  # The statement as the kernel has it.
    back_translation: str | None = None
    comparison: str | None = None
    solution: str | None = None  # Solution.lean: the accepted one, or the last that was tried.
    disproof: bool = False  # The solution proves `¬ Goal`.
    attempts: int = 0  # Replies that were asked for a proof.
    axioms: tuple[str, ...] = ()
    lean_version: str | None = None

    @property
    def checked(self) -> bool:
        return self.status is LeanStatus.CHECKED
