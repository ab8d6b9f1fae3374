"""How a run may spend."""

from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from models.billing.money import from_pico, to_pico
from models.frozen import Json

RESERVE_DIVISOR = 5  # However dear the write-up may be, four fifths of the cap go to the work itself.


@dataclass(frozen=True)
class Terms:
    """The caps and limits under which a run spends."""

    budget: Decimal
    reserve: Decimal
    daily_budget: Decimal | None
    concurrency: int
    off_peak: bool
    winds_down: bool
    detached: bool
    stack: str | None

    @classmethod
    def of(cls, run: Any) -> "Terms":
        """The terms in a run's row."""
        return cls(
            budget=from_pico(run.budget),
            reserve=from_pico(run.reserve),
            daily_budget=None if run.daily_budget is None else from_pico(run.daily_budget),
            concurrency=run.concurrency,
            off_peak=bool(run.off_peak),
            winds_down=bool(run.winds_down),
            detached=bool(run.detached),
            stack=run.stack,
        )

    def columns(self) -> Json:
        return {name: to_pico(v) if isinstance(v, Decimal) else v for name, v in asdict(self).items()}


def kept_back(budget: int, reserve: int) -> int:
    return min(reserve, budget // RESERVE_DIVISOR)
