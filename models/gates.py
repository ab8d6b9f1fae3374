"""The fleet's shared pace towards each model: its rate limit, and backing off together."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from models.database import Tx

MAX_WAIT_FACTOR = 60  # The longest back-off, in first waits: a minute by default.
RECOVERY = 0.5  # Each good reply allows this many more calls at once.


@dataclass(frozen=True)
class Gate:
    name: str
    next_at: float = 0
    strikes: int = 0
    struck_at: float = 0
    closed_until: float = 0
    allowed: float | None = None

    def limit(self, now: float, first_wait: float) -> int | None:
        """Calls at once while the model recovers. A quiet spell lifts it."""
        if self.allowed is None or now > self.closed_until + first_wait * MAX_WAIT_FACTOR:
            return None
        return int(self.allowed)

    def struck(
        self, now: float, started_at: float, in_flight: int, first_wait: float, retry_after: float | None
    ) -> "Gate":
        """After a call was turned away. Calls already under way at the last strike add no new one."""
        gate = self
        if started_at >= self.struck_at:
            strikes = 1 if self.limit(now, first_wait) is None else self.strikes + 1
            gate = replace(self, strikes=strikes, struck_at=now, allowed=max(1, in_flight / 2))
        wait = backoff(first_wait, gate.strikes - 1) if retry_after is None else retry_after
        return replace(gate, closed_until=max(gate.closed_until, now + wait))


def backoff(first_wait: float, earlier_waits: int) -> float:
    return float(first_wait * min(2 ** max(0, earlier_waits), MAX_WAIT_FACTOR))


def load(tx: Tx) -> dict[str, Gate]:
    return {row.name: Gate(**row._asdict()) for row in tx.rows("SELECT * FROM gates")}


def save(tx: Tx, gates: Collection[Gate]) -> None:
    tx.each(
        """INSERT INTO gates (name, next_at, strikes, struck_at, closed_until, allowed)
           VALUES (:name, :next_at, :strikes, :struck_at, :closed_until, :allowed)
           ON CONFLICT (name) DO UPDATE SET next_at = :next_at, strikes = :strikes, struck_at = :struck_at,
                                            closed_until = :closed_until, allowed = :allowed""",
        [vars(gate) for gate in gates],
    )


def answered(tx: Tx, replies: Mapping[str, int]) -> None:
    tx.each(
        "UPDATE gates SET strikes = 0, allowed = allowed + :more WHERE name = :name AND allowed IS NOT NULL",
        [{"name": name, "more": count * RECOVERY} for name, count in replies.items()],
    )
