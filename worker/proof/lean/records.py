"""What a run stores about the prover and its results."""

import hashlib
from decimal import Decimal
from enum import StrEnum
from operator import not_

from pydantic import Field, NonNegativeInt, PositiveInt

from models.frozen import Frozen


class ProverParams(Frozen):
    attempts: PositiveInt | None = None  # Replies for one hole, with its lemmas. None leaves it to the money.
    depth: NonNegativeInt = 2  # How many splits may lie above a lemma.
    split_first: bool = False  # The model is asked to begin with lemmas.


class Proof(Frozen):
    """What fills one hole. Only the workbench has seen it, so it counts for nothing until a gate has."""

    tactic: str
    lemmas: tuple[str, ...] = ()  # Whole declarations, each after those that it uses.
    prefix: str = Field(default="", exclude_if=not_)  # Lines of `set_option … in`, for the hole's command.
    answers: dict[int, str] = Field(default={}, exclude_if=not_)  # Terms, by the number of their hole.
    rests_on: tuple[str, ...] = ()  # The user's declarations with a `sorry` that it uses.

    @property
    def written(self) -> str:
        """All of it that goes into the file."""
        return self.model_dump_json(exclude={"rests_on"})

    @property
    def id(self) -> str:
        return hashlib.sha256(self.written.encode()).hexdigest()[:16]

    @property
    def text(self) -> str:
        return "\n\n".join((*self.lemmas, self.tactic))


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
    """Where the prover's work on one hole stopped."""

    proof: Proof | None = None
    refutation: str | None = None  # Lean text that proves the goal's negation, and that the gate accepted.
    reason: str | None = None  # Why there is neither.
    failure: str | None = None  # Of a job, or the limit that it would have passed, if that stopped the work.
    replies: int = 0
    usd: Decimal = Decimal(0)  # What those cost.
    last_try: Proof | None = None
    lemmas: tuple[LemmaRecord, ...] = ()
