"""Reads the ledger: totals, totals by group, and rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from pydantic_core import from_json

from models.billing.money import UNBOUNDED, exact, from_pico
from models.frozen import Json
from models.store import lists
from models.store.database import Tx
from models.store.ledger import utc
from models.store.rows import CallRow, RunRow
from models.store.sample_calls import AT_BUDGET

# Each group's name, and its column.
GROUPS = {"run": "run_id"} | {name: name for name in ("role", "route", "arm", "model", "day", "worker")}

# The fields of an exported row, in order.
COLUMNS = (
    *("run", "job", "attempt", "state", "role", "route", "arm", "model", "model_asked", "model_returned"),
    *("effort", "max_tokens", "hit", "miss", "cache_write", "output", "reasoning", "usd", "usd_at_most"),
    *("estimated", "simulated", "thought_unasked", "finish", "finish_raw", "error", "worker"),
    *("started_at", "ended_at", "price", "raw_usage", "usd_released", "delivery", "searches", "usd_searches"),
)
_RENAMED = {
    "run": "run_id",
    "job": "job_id",
    "usd": "cost",
    "usd_at_most": "at_most",
    "usd_released": "released",
    "usd_searches": "search_fees",
}
_SOURCES = [*(_RENAMED.get(name, name) for name in COLUMNS), "unreserved"]


@dataclass(frozen=True)
class Totals:
    """The sums of some ledger rows. The provider's bill lies between `usd` and `usd + usd_at_most`."""

    calls: int  # Every attempt but those refused.
    unsettled: int  # Calls whose cost is not known, those in flight included.
    refused: int
    estimated: int  # Calls whose dollars are a program's estimate.
    simulated: int
    thought_unasked: int  # Calls that reasoned with thinking off.
    hit: int
    miss: int
    cache_write: int
    output: int
    reasoning: int
    usd: Decimal
    usd_at_most: Decimal  # May be `UNBOUNDED`.
    usd_released: Decimal = Decimal(0)  # Taken off `usd_at_most` by the user, who saw the bill.
    searches: int = 0
    usd_searches: Decimal = Decimal(0)  # Their fees, which are a part of `usd`.

    @property
    def hit_rate(self) -> float:
        return self.hit / (self.hit + self.miss + self.cache_write or 1)

    def fields(self) -> Json:
        return {
            "calls": self.calls,
            "tokens": {
                name: getattr(self, name) for name in ("hit", "miss", "cache_write", "output", "reasoning")
            },
            "usd": exact(self.usd),
            "unsettled": {"calls": self.unsettled, "usd_at_most": exact(self.usd_at_most)},
            "usd_released": exact(self.usd_released),
            "searches": self.searches,
            "usd_searches": exact(self.usd_searches),
            "refused_calls": self.refused,
            "estimated_calls": self.estimated,
            "thought_unasked_calls": self.thought_unasked,
            "simulated": self.simulated > 0,
        }


# The fields of `Totals`, in order, and then the calls that have no bound.
_SUMS = """count(CASE WHEN state <> 'refused' THEN 1 END),
           count(CASE WHEN state IN ('open', 'unsettled') THEN 1 END),
           count(CASE WHEN state = 'refused' THEN 1 END), count(CASE WHEN estimated THEN 1 END),
           count(CASE WHEN simulated THEN 1 END), count(CASE WHEN thought_unasked THEN 1 END),
           sum(hit), sum(miss), sum(cache_write), sum(output), sum(reasoning), sum(cost),
           sum(at_most + unreserved), sum(released), sum(searches), sum(search_fees),
           count(*) - count(unreserved)"""


def _totals(sums: Sequence[Any]) -> Totals:
    *counts, cost, at_most, released, searches, fees, unbounded = (int(value or 0) for value in sums)
    bound = UNBOUNDED if unbounded else from_pico(at_most)
    numbers: list[Any] = [*counts, from_pico(cost), bound, from_pico(released), searches, from_pico(fees)]
    return Totals(*numbers)


def usd_at_most(at_most: int, unreserved: int | None) -> Decimal:
    """What a call may cost beyond its `cost`, from those columns of its row."""
    return UNBOUNDED if unreserved is None else from_pico(at_most + unreserved)


def _calls(tx: Tx, run_id: str | None) -> str:
    """The SQL that follows FROM, for the calls of one run, or with None of all."""
    return "calls" if run_id is None else f"calls WHERE {lists.scope(tx, run_id)}"


def totals(tx: Tx, run_id: str | None) -> Totals:
    return _totals(tx.rows(tuple[Any, ...], f"SELECT {_SUMS} FROM {_calls(tx, run_id)}", run=run_id)[0])


def unsettled_bound(tx: Tx, run: RunRow) -> Decimal:
    """The most that a run's open and unsettled calls can add. Under a soft cap it holds less than that."""
    return totals(tx, run.id).usd_at_most if run.held else Decimal(0)


def totals_by(tx: Tx, run_id: str | None, groups: Sequence[str]) -> dict[tuple[str | None, ...], Totals]:
    keys = ", ".join(GROUPS[group] for group in groups)
    found = tx.rows(
        tuple[Any, ...],
        f"SELECT {keys}, {_SUMS} FROM {_calls(tx, run_id)} GROUP BY {keys} ORDER BY {keys}",
        run=run_id,
    )
    return {tuple(row[: len(groups)]): _totals(row[len(groups) :]) for row in found}


def odd_endings(tx: Tx, run_id: str) -> dict[str, int]:
    """How many replies ended in each way other than a clean stop with an answer."""
    found = tx.rows(
        tuple[str, int],
        f"""SELECT CASE WHEN finish = 'stop' OR (finish = 'length' AND NOT answered) THEN 'no_answer'
                        ELSE finish END AS how, count(*) AS calls
            FROM {_calls(tx, run_id)} AND (finish <> 'stop' OR (finish = 'stop' AND NOT answered))
                 AND NOT {AT_BUDGET}
            GROUP BY how""",  # Its first condition is that of the index calls_ended_oddly, to the letter.
        run=run_id,
    )
    return dict(found)


def _time(seconds: float | None) -> str | None:
    return None if seconds is None else utc(seconds).isoformat(timespec="milliseconds")


@lru_cache(maxsize=4096)  # Most sums recur, and zero does in every row.
def _usd(pico: int | None) -> str:
    return exact(from_pico(pico or 0))


def _public(values: Iterable[Any], *, parsed: bool) -> Json:
    """An exported row, from the values of `_SOURCES`."""
    *columns, unreserved = values
    row = dict(zip(COLUMNS, columns, strict=True))
    held = row["usd_at_most"]
    for name in ("usd", "usd_at_most", "usd_released", "usd_searches"):
        row[name] = _usd(row[name])
    if unreserved != 0:
        row["usd_at_most"] = exact(usd_at_most(held, unreserved))
    for name in ("estimated", "simulated", "thought_unasked"):
        row[name] = bool(row[name])
    for name in ("started_at", "ended_at"):
        row[name] = _time(row[name])
    for name in ("price", "raw_usage") if parsed else ():
        row[name] = row[name] and from_json(row[name])
    return row


def exported(call: CallRow) -> Json:
    """A ledger row under its public names, with exact dollars and ISO times."""
    return _public((getattr(call, name) for name in _SOURCES), parsed=True)


def rows(tx: Tx, run_id: str | None, *, parsed: bool = True) -> Iterator[Json]:
    """As `exported`. Unless `parsed`, the price and the raw usage stay JSON text, as a CSV wants them."""
    sql = f"SELECT {', '.join(_SOURCES)} FROM {_calls(tx, run_id)} ORDER BY job_id, attempt"
    return (_public(values, parsed=parsed) for values in tx.stream(tuple[Any, ...], sql, run=run_id))
