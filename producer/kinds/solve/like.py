"""What a solve keeps of the sweep that it is like."""

from collections.abc import Set
from typing import Self

from models.frozen import Frozen
from models.store.stored_run import StoredRun
from producer.kinds.sweep.results.degrees import Degree, Reliability


class Like(Frozen):
    """It is stored with the solve, which so stays whole when the sweep grows or is deleted."""

    run: str
    label: str  # Of the recommended arm.
    items: int
    imported: bool
    served: tuple[str, ...] = ()  # The models that the sweep's server said had answered.
    changed: tuple[str, ...] = ()  # The flags by which the solve departs from the recommendation.
    reliability: dict[Degree, Reliability] = {}  # Empty if it does.

    def strangers(self, served: Set[str]) -> Set[str]:
        """Those of these served models that the sweep did not measure."""
        return served - {*self.served} if self.served else frozenset()

    def reliability_of(self, degree: Degree | None, served: Set[str]) -> Reliability | None:
        return self.reliability.get(degree) if degree and not self.strangers(served) else None

    @classmethod
    def of(cls, run: StoredRun) -> Self | None:
        return cls.model_validate(found) if (found := run.material().get("like")) else None
