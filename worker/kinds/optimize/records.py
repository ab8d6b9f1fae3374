"""What the lanes of an optimization are told, and what they report."""

from enum import StrEnum
from fractions import Fraction

from models.frozen import Frozen
from worker.tools.optimize.records import Attempt, Score, Verdict, beats

# A smaller gain, as a share of the score, is kept but buys no further round: it is a last digit's polish.
LEAST_GAIN = Fraction(1, 10**9)


class Outcome(StrEnum):
    REACHED = "reached"  # The target.
    FOUND = "found"  # A valid object, better than any that it started with.
    UNIMPROVED = "unimproved"


def gains(score: Score | None, before: Score | None, minimize: bool) -> bool:
    """Whether a score is better by enough to count as progress. A whole number always is."""
    if score is None or before is None or not beats(score, before, minimize):
        return beats(score, before, minimize)
    step = abs(Fraction(score) - Fraction(before))
    return step >= 1 or step >= LEAST_GAIN * abs(Fraction(before))


class Turn(Frozen):
    """What one explorer did in one round."""

    explorer: str
    round: int
    reply: str = ""
    fault: str | None = None  # Why it has no program.
    attempt: Attempt | None = None  # Its program's first run.

    @property
    def name(self) -> str:
        """Of its program."""
        return f"{self.explorer}{self.round}"


class Standing(Frozen):
    """How a program has done in all its runs."""

    name: str
    runs: int = 0
    score: Score | None = None  # Its best.
    own: Score | None = None  # The same, without the runs that only matched the object that they were given.
    improvements: int = 0


class Stage(Frozen):
    """A round, or with no turns the reruns that follow the last."""

    round: int
    turns: tuple[Turn, ...] = ()
    standings: tuple[Standing, ...] = ()  # From its own runs alone.
    best: Score | None = None  # The run's, at its end.
    cut_short: bool = False  # The target was reached.
    unpaid: bool = False
    failure: str | None = None  # Of its calls, if all of them failed.


class Leader(Frozen):
    """One of the best programs, as the explorers see it."""

    name: str
    score: Score
    code: str


class News(Frozen):
    """What all explorers are told at the start of a round."""

    round: int
    best: Score | None = None
    leaders: tuple[Leader, ...] = ()
    tried: tuple[str, ...] = ()  # A line for each recent program.


class Brief(Frozen):
    """All that a stage knows of earlier ones. It does not grow with the run."""

    round: int
    best: Score | None = None
    pool: tuple[Standing, ...] = ()  # The programs to run again.
    libraries: tuple[str, ...] = ()
    news: tuple[News, ...] = ()  # Of each round since the conversations began. None for reruns alone.
    earlier: tuple[Turn, ...] = ()  # Of those rounds.


class Attack(Frozen):
    """An object with which the hunter tried to fool a drafted verifier."""

    claim: str  # What is wrong with it, or what it should score.
    code: str  # Prints it.
    verdict: Verdict = Verdict()


class DraftedVerifier(Frozen):
    source: str = ""
    minimize: bool = False
    notes: str = ""  # How its author read the problem.
    example: Verdict | None = None  # On an object that should be valid.
    report: str = ""  # The hunter's.
    attacks: tuple[Attack, ...] = ()
    drafts: int = 0
    fault: str | None = None  # Why there is no draft, or why it was not attacked.
    unpaid: bool = False

    @property
    def accepted(self) -> list[Attack]:
        return [attack for attack in self.attacks if attack.verdict.score is not None]
