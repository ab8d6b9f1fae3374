"""The fleet's shared pace towards each model: its rate limit, backing off together, and outages."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from models.store.database import Tx

MAX_WAIT_FACTOR = 60  # The longest back-off, in first waits: a minute by default.
GIVE_UP_FACTOR = 600  # How long to try to save a paid reply, in first waits: ten minutes by default.
RECOVERY = 0.5  # Each good reply allows this many more calls at once.
OUTAGE_FAILURES = 2  # One broken call is bad luck; this many in a row are an outage.


@dataclass(frozen=True)
class Throttle:
    """The fleet's pace towards one model: a `tables.ThrottleRow` with its rules."""

    name: str
    next_at: float = 0
    strikes: int = 0
    struck_at: float = 0
    closed_until: float = 0
    allowed: float | None = None
    failures: int = 0
    outages: int = 0
    outage: str | None = None

    def limit(self, now: float, first_wait: float) -> int | None:
        """Calls at once while the model recovers. A quiet spell lifts it."""
        if self.allowed is None or now > self.closed_until + first_wait * MAX_WAIT_FACTOR:
            return None
        return int(self.allowed)

    def _closed(self, until: float) -> "Throttle":
        return replace(self, closed_until=max(self.closed_until, until))

    def struck(
        self, now: float, started_at: float, in_flight: int, first_wait: float, retry_after: float | None
    ) -> "Throttle":
        """The throttle after a call was turned away. Calls under way at the last strike add no new one."""
        throttle = self
        if started_at >= self.struck_at and not self.outage:
            strikes = 1 if self.limit(now, first_wait) is None else self.strikes + 1
            throttle = replace(self, strikes=strikes, struck_at=now, allowed=max(1, in_flight / 2))
        return throttle._closed(
            now + (backoff(first_wait, throttle.strikes - 1) if retry_after is None else retry_after)
        )

    def broken(
        self, now: float, started_at: float, in_flight: int, first_wait: float, error: str
    ) -> "Throttle":
        """The throttle after a failure that may be billed. In an outage only probes start."""
        if self.outage or (self.outages and started_at < self.struck_at):
            return self
        throttle = replace(self, failures=self.failures + 1)
        if throttle.failures < OUTAGE_FAILURES:
            return throttle
        # A server may answer a small probe and still break every long call, so those come back by degrees.
        allowed = 1 if self.outages else max(1, in_flight / 4)
        throttle = replace(
            throttle, outage=error, outages=self.outages + 1, strikes=0, struck_at=now, allowed=allowed
        )
        return throttle._closed(now + first_wait)

    def probed(
        self, now: float, first_wait: float, error: str | None, retry_after: float | None
    ) -> "Throttle":
        """The throttle after a probe. With no `error` it was answered, which ends the outage."""
        if error is None:
            return replace(self, outage=None, strikes=0)._closed(now)
        throttle = replace(self, outage=error, strikes=self.strikes + 1)
        return throttle._closed(now + max(retry_after or 0, backoff(first_wait, throttle.strikes)))

    def given_up(self, now: float) -> "Throttle":
        """The throttle after an outage has paused a run. The next caller probes at once, and counts anew."""
        return replace(self, strikes=0, outages=1, closed_until=now)


_COLUMNS = ", ".join(field.name for field in fields(Throttle))
_VALUES = ", ".join(f":{field.name}" for field in fields(Throttle))
_UPDATES = ", ".join(f"{field.name} = :{field.name}" for field in fields(Throttle) if field.name != "name")
_SAVE = f"INSERT INTO gates ({_COLUMNS}) VALUES ({_VALUES}) ON CONFLICT (name) DO UPDATE SET {_UPDATES}"


def backoff(first_wait: float, earlier_waits: int) -> float:
    return float(first_wait * min(2 ** max(0, earlier_waits), MAX_WAIT_FACTOR))


def give_up_seconds(first_wait: float) -> float:
    return first_wait * GIVE_UP_FACTOR


def load(tx: Tx) -> dict[str, Throttle]:
    return {row[0]: Throttle(*row) for row in tx.rows(tuple[Any, ...], f"SELECT {_COLUMNS} FROM gates")}


def save(tx: Tx, throttles: Collection[Throttle]) -> None:
    tx.each(_SAVE, [vars(throttle) for throttle in throttles])


def answered(tx: Tx, replies: Mapping[str, int]) -> None:
    """Counts good replies, by throttle. In an outage they are to calls from before it, and prove nothing."""
    tx.each(
        """UPDATE gates SET strikes = 0, failures = 0, outages = 0, allowed = allowed + :more
           WHERE name = :name AND outage IS NULL AND (allowed IS NOT NULL OR failures > 0)""",
        [{"name": name, "more": count * RECOVERY} for name, count in replies.items()],
    )
