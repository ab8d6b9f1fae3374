"""How a sweep's intervals, costs and lists of names are written, in tables, plots and sentences alike."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from producer.kinds.sweep.results.findings import ArmEstimate, Interval, Unit
from producer.text.shares import percent, points

MAX_NAMES = 4  # In one sentence; the tables have the rest.


def span(interval: Interval) -> str:
    return f"{points(interval[0])}-{points(interval[1])}"


def signed_span(interval: Interval) -> str:
    return f"{points(interval[0], '+')} to {points(interval[1], '+')}"


def p_value(chance: float) -> str:
    return "<0.001" if chance < 0.001 else f"{chance:.3f}"


def accuracy(bounds: Interval) -> str:
    """An accuracy in percent, which is a range if trials are missing."""
    return percent(bounds[0]) if points(bounds[0]) == points(bounds[1]) else f"{span(bounds)}%"


def amount(value: float | Decimal, unit: Unit, column: Iterable[float | Decimal] = ()) -> str:
    """A cost, bare. Dollars show cents and two figures of their column's least, so that points line up."""
    if unit is not Unit.USD:
        return f"{value:,.{int(unit is Unit.CALLS)}f}"
    least: float | Decimal = min(filter(None, (value, *column)), default=1)
    places = max(2, 1 - Decimal(least).adjusted())
    return f"${value:,.{places}f}"


def spend_text(value: float | Decimal, unit: Unit, column: Iterable[float | Decimal] = ()) -> str:
    return amount(value, unit, column) + ("" if unit is Unit.USD else f" {unit}")


def _timed(column: Sequence[ArmEstimate]) -> bool:
    """Whether waits are compared in seconds. Imported samples seldom have any, so theirs are in tokens."""
    return all(estimate.wait_seconds for estimate in column)


def wait_column(column: Sequence[ArmEstimate]) -> dict[str, list[str]]:
    """A table's cells for the wait, under their heading. Empty if some arm's is unknown."""
    if _timed(column):
        seconds = [estimate.wait_seconds or 0 for estimate in column]
        places = 2 if min(seconds, default=0) < 1 else 1
        return {"wait": [f"{each:,.{places}f} s" for each in seconds]}
    tokens = [estimate.wait_tokens or 0 for estimate in column]
    if min(tokens) >= 10_000:
        return {"wait": [f"{each / 1000:,.0f}k" for each in tokens]}
    return {"wait": [f"{each:,.0f}" for each in tokens]} if all(tokens) else {}


def wait_words(estimate: ArmEstimate, column: Sequence[ArmEstimate]) -> str:
    """An arm's wait, as a table of it and these others has it. Empty if it is unknown."""
    cells = wait_column(every := [estimate, *column]).get("wait")
    return cells[0] + " tokens" * (not _timed(every)) if cells else ""


def wait_legend(column: Sequence[ArmEstimate]) -> str:
    measure = "the time of the calls" if _timed(column) else "the output tokens"
    return f"Wait is {measure} that must follow one another; the other samples are drawn meanwhile." * bool(
        wait_column(column)
    )


def names(labels: Sequence[str]) -> str:
    if len(labels) <= MAX_NAMES:
        return ", ".join(labels)
    return f"{', '.join(labels[: MAX_NAMES - 1])} and {len(labels) - MAX_NAMES + 1} more"
