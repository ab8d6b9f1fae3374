"""What a solve keeps of the sweep that it is like."""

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
    changed: tuple[str, ...] = ()  # The flags by which the solve departs from the recommendation.
    reliability: dict[Degree, Reliability] = {}  # Empty if it does.

    @classmethod
    def of(cls, run: StoredRun) -> Self | None:
        return cls.model_validate(found) if (found := run.material().get("like")) else None
