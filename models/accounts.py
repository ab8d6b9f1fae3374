"""Reads the ledger: totals, totals by group, and rows."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from sqlalchemy import ColumnElement, Select, case, func, select
from sqlmodel import col

from models.database import STREAM_ROWS, Record, Tx
from models.frozen import Json
from models.ledger import utc
from models.money import exact, from_pico
from models.tables import CallRow

GROUPS = {
    "run": col(CallRow.run_id),
    "role": col(CallRow.role),
    "route": col(CallRow.route),
    "arm": col(CallRow.arm),
    "model": col(CallRow.model),
    "day": col(CallRow.day),
    "worker": col(CallRow.worker),
}

# The fields of an exported row, in order.
COLUMNS = (
    *("run", "job", "attempt", "state", "role", "route", "arm", "model", "model_asked", "model_returned"),
    *("effort", "max_tokens", "hit", "miss", "cache_write", "output", "reasoning", "usd", "usd_at_most"),
    *("estimated", "simulated", "thought_unasked", "finish", "finish_raw", "error", "worker"),
    *("started_at", "ended_at", "price", "raw_usage"),
)


@dataclass(frozen=True)
class Totals:
    """The provider's bill lies between `usd` and `usd + usd_at_most`."""

    calls: int  # Every attempt but those refused.
    unsettled: int  # Calls without usage, those in flight included.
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
    usd_at_most: Decimal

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
            "refused_calls": self.refused,
            "estimated_calls": self.estimated,
            "thought_unasked_calls": self.thought_unasked,
            "simulated": self.simulated > 0,
        }


def _count(condition: Any) -> ColumnElement[int]:
    return func.count(case((condition, 1)))


def _sums(*keys: Any) -> Select[Any]:
    state = col(CallRow.state)
    counted = (
        *(state != "refused", state.in_(("open", "unsettled")), state == "refused"),
        *(col(CallRow.estimated), col(CallRow.simulated), col(CallRow.thought_unasked)),
    )
    summed = (
        *(CallRow.hit, CallRow.miss, CallRow.cache_write, CallRow.output, CallRow.reasoning),
        *(CallRow.cost, CallRow.at_most),
    )
    return select(*keys, *map(_count, counted), *(func.coalesce(func.sum(column), 0) for column in summed))


def _totals(values: Sequence[Any]) -> Totals:
    numbers: list[Any] = [*map(int, values[:-2]), *map(from_pico, values[-2:])]
    return Totals(*numbers)


def _of_run(query: Select[Any], run_id: str | None) -> Select[Any]:
    return query if run_id is None else query.where(col(CallRow.run_id) == run_id)


def totals(tx: Tx, run_id: str | None) -> Totals:
    """Of one run, or with None of all."""
    return _totals(tx.connection.execute(_of_run(_sums(), run_id)).one())


def totals_by(tx: Tx, run_id: str | None, groups: Sequence[str]) -> dict[tuple[str | None, ...], Totals]:
    keys = [GROUPS[group] for group in groups]
    rows = tx.connection.execute(_of_run(_sums(*keys), run_id).group_by(*keys).order_by(*keys))
    return {tuple(row[: len(keys)]): _totals(row[len(keys) :]) for row in rows}


def exported(call: Record) -> Json:
    """A ledger row under its public names, with exact dollars and ISO times."""
    fields = call._asdict() | {
        "run": call.run_id,
        "job": call.job_id,
        "usd": exact(from_pico(call.cost)),
        "usd_at_most": exact(from_pico(call.at_most)),
    }
    for name in ("estimated", "simulated", "thought_unasked"):
        fields[name] = bool(fields[name])
    for name in ("started_at", "ended_at"):
        fields[name] = fields[name] and utc(fields[name]).isoformat(timespec="milliseconds")
    for name in ("price", "raw_usage"):
        fields[name] = fields[name] and json.loads(fields[name])
    return {name: fields[name] for name in COLUMNS}


def rows(tx: Tx, run_id: str | None) -> Iterator[Json]:
    query = _of_run(select(CallRow), run_id).order_by(col(CallRow.job_id), col(CallRow.attempt))
    return map(exported, tx.connection.execute(query, execution_options={"yield_per": STREAM_ROWS}))
