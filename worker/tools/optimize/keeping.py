"""What a run keeps under one verifier: the best object, each improvement, and the programs.

They are documents of the run, apart from its jobs, so that no object is read when a lane advances.
"""

from dataclasses import dataclass

from models.frozen import Json
from models.store import documents, runs
from models.store.database import Tx
from worker.tools.optimize.records import Improvement, Verdict, Verifier, beats

_CHANGED = "best-changed"


def changed_at(tx: Tx, run_id: str) -> float | None:
    """When the run's best object last changed, if it has one."""
    return documents.load(tx, run_id, _CHANGED).get("at")


@dataclass(frozen=True)
class Found:
    """A valid object, and where it comes from."""

    text: str
    verdict: Verdict
    job: int
    program: str | None = None
    seed: int | None = None
    rerun: bool = False


@dataclass(frozen=True)
class Keep:
    tx: Tx
    run_id: str
    version: int

    def _load(self, name: str) -> Json:
        return documents.load(self.tx, self.run_id, f"v{self.version}/{name}")

    def _store(self, name: str, body: Json) -> None:
        documents.store(self.tx, self.run_id, f"v{self.version}/{name}", body)

    def _touch(self) -> None:
        documents.store(self.tx, self.run_id, _CHANGED, {"at": self.tx.now})

    def verifier(self) -> Verifier:
        return Verifier.model_validate(self._load("verifier"))

    def store_verifier(self, verifier: Verifier) -> None:
        self._store("verifier", verifier.stored())
        self._touch()

    def code(self, program: str) -> str | None:
        return self._load(f"programs/{program}").get("code")

    def store_code(self, program: str, code: str) -> None:
        self._store(f"programs/{program}", {"code": code})

    def best(self) -> Improvement | None:
        stored = self._load("best")
        return Improvement.model_validate(stored) if stored else None

    def best_text(self) -> str | None:
        return self._load("object").get("text")

    def improvements(self, last: int | None = None) -> list[Improvement]:
        """All of them, or the last few. Oldest first."""
        numbers = range(1, best.number + 1 if (best := self.best()) else 1)
        chosen = numbers if last is None else numbers[-last:]
        return [Improvement.model_validate(self._load(f"improvements/{number}")) for number in chosen]

    def offer(self, found: Found) -> bool:
        """Keeps the object if it is better than the best. Writers take turns, so no better one is lost."""
        best, score = self.best(), found.verdict.score
        if score is None or not beats(score, best.score if best else None, self.verifier().minimize):
            return False
        improvement = Improvement(
            number=best.number + 1 if best else 1,
            score=score,
            inexact=found.verdict.inexact,
            program=found.program,
            seed=found.seed,
            rerun=found.rerun,
            job=found.job,
            at=self.tx.now,
            spent=runs.get(self.tx, self.run_id).spent,
        )
        self._store("object", {"text": found.text})
        self._store("best", improvement.stored())
        self._store(f"improvements/{improvement.number}", improvement.stored())
        self._touch()
        return True
