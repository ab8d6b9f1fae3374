"""What a run stores about the prover and its results."""

from enum import StrEnum

from pydantic import NonNegativeInt, PositiveInt

from models.frozen import Frozen


class ProverParams(Frozen):
    attempts: PositiveInt = 4  # Replies with a proof, for each goal.
    scratch_checks: NonNegativeInt = 2  # Replies that only ask Lean something, on top of those.
    sketches: NonNegativeInt = 4  # Replies with a sketch, for each goal: corrected and new ones alike.
    depth: NonNegativeInt = 2  # How many splits may lie above a lemma.
    lemmas: NonNegativeInt = 12  # Open lemmas under one hole, in all.
    split_first: bool = False  # The hole's own goal gets no direct proof.

    @property
    def max_calls(self) -> int:
        """The most calls for one hole, without repairs of replies."""
        direct, lemmas = self.attempts + self.scratch_checks, self.lemmas if self.depth else 0
        splitting = (self.depth > 0) + (lemmas if self.depth > 1 else 0)
        return (1 + lemmas) * direct + splitting * self.sketches


class Proof(Frozen):
    """What fills one hole. Only the workbench has seen it, so it counts for nothing until a gate has."""

    tactic: str
    lemmas: tuple[str, ...] = ()  # Whole declarations, each after those that it uses.
    rests_on: tuple[str, ...] = ()  # Declarations that it uses, and that have a `sorry` in the user's file.


class LemmaState(StrEnum):
    PROVED = "proved"
    OPEN = "open"
    GIVEN_UP = "given-up"


class LemmaRecord(Frozen):
    name: str
    text: str
    state: LemmaState
    reason: str | None = None  # Why it was given up.


class Result(Frozen):
    """How the prover's work on one hole ended."""

    proof: Proof | None = None
    reason: str | None = None  # Why there is no proof.
    failure: str | None = None  # Of a job, if that is what ended the work.
    disputed: bool = False  # The model holds the goal to be false.
    replies: int = 0  # That were asked of a model.
    last_try: Proof | None = None
    lemmas: tuple[LemmaRecord, ...] = ()
