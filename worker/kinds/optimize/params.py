"""The settings of `producer optimize`."""

from models.frozen import Frozen
from worker.proof.roles.choices import Choices
from worker.proof.roles.setup import RoleSetup
from worker.tools.optimize.records import VERIFIER_SECONDS, Score, Verifier, beats

EXPLORERS = 4
RERUNS = 64


class Hint(Frozen):
    text: str
    round: int  # The first that sees it.


class OptimizeParams(RoleSetup):
    problem: str
    choices: Choices = Choices()
    verifier: str | None = None  # Its source, once the user has given or approved one.
    version: int = 1  # Counts the run's verifiers. Each has its own rounds and scores.
    verifier_seconds: int = VERIFIER_SECONDS
    minimize: bool = False
    start: str = ""  # How the user's own object begins. The whole is in the run's material.
    target: Score | None = None
    explorers: int = EXPLORERS
    rounds: int | None = None  # None: until it stalls.
    reruns: int = RERUNS  # That many in a row without a gain let a round's idle cores rest.
    hints: tuple[Hint, ...] = ()
    resumed_after: int = 0  # Rounds up to this one count towards no stall.

    def verifier_of(self, source: str) -> Verifier:
        return Verifier(source=source, seconds=self.verifier_seconds, minimize=self.minimize)

    def reached(self, score: Score | None) -> bool:
        return None not in (score, self.target) and not beats(self.target, score, self.minimize)
