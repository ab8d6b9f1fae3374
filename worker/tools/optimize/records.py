"""What the tool is asked and what it answers. Objects are too large for these, and stay in SQL."""

from fractions import Fraction
from typing import Literal

from models.frozen import Frozen
from worker.tools.sandbox.limits import LimitKind

Score = str  # Exact: an integer, a decimal or a fraction, as `verify.written` gives it.
VERIFIER_SECONDS = 60


def merit(score: Score, minimize: bool) -> Fraction:
    """More is better."""
    return -Fraction(score) if minimize else Fraction(score)


def beats(score: Score | None, other: Score | None, minimize: bool) -> bool:
    return score is not None and (other is None or merit(score, minimize) > merit(other, minimize))


class Verifier(Frozen):
    source: str
    seconds: int = VERIFIER_SECONDS
    minimize: bool = False


class Verdict(Frozen):
    """A score, or why there is none."""

    score: Score | None = None
    inexact: bool = False  # The verifier returned a float.
    fault: str | None = None
    broken: bool = False  # The fault is the verifier's, which does not load.
    untried: bool = False  # The program gave no object, so the verifier was not asked.


class Attempt(Verdict):
    """One run of a program, and the verdict on its last line."""

    seconds: float = 0
    exit_code: int | None = None
    limit: LimitKind | None = None
    stderr: str = ""  # Its end.
    given: Score | None = None  # That of the object that it was given.
    improved: bool = False
    best: Score | None = None  # The run's, once this was counted.


class Improvement(Frozen):
    """An object that was the best when it was verified."""

    number: int  # From 1, under one verifier.
    score: Score
    inexact: bool
    program: str | None  # Its name. None for the user's own object.
    seed: int | None
    rerun: bool
    job: int
    at: float  # The database's time.
    spent: int  # Picodollars, of the calls that had been settled.


class Opened(Frozen):
    """How the search under one verifier begins."""

    libraries: tuple[str, ...] = ()
    best: Score | None = None
    at: float = 0
    fault: str | None = None  # Why it cannot.
    dropped: str | None = None  # Why this verifier rejects the best object of an earlier one.


class Open(Frozen):
    """Stores an approved verifier, and has it score the user's object and an earlier verifier's best."""

    action: Literal["open"] = "open"
    version: int  # Counts the run's verifiers. Each has its own scores.
    verifier: Verifier


class Run(Frozen):
    """Runs a candidate, and keeps its object if that is the best."""

    action: Literal["run"] = "run"
    version: int
    program: str
    code: str | None = None  # None for a rerun, since the first run has stored it.
    seed: int
    seconds: int


class Trial(Frozen):
    """Tries a verifier that is only a draft, and keeps nothing."""

    action: Literal["trial"] = "trial"
    verifier: Verifier
    code: str | None  # Prints the object. None stands for the user's own.
    seconds: int
