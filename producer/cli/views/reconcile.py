"""What `producer reconcile` prints."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path

import click
from rich.table import Column, Table

from models.billing.money import exact
from models.frozen import Json
from models.plural import counted
from producer.context import Context
from producer.reconcile.comparison import Line, Reconciliation, compare
from producer.reconcile.export import COUNTS, read_bill
from producer.runs.opening import open_runs
from producer.text.terminal import console, one_line

LEFT_OUT = {
    "simulated": "to the simulator",
    "other_vendors": "to other vendors",
    "other_days": "on other days",
}
COUNT_NAMES = {
    "calls": "calls",
    "hit": "cache-hit tokens",
    "miss": "cache-miss tokens",
    "output": "output tokens",
}
SHOWN = ("ledger", "bill", "explained", "unexplained")


def _sums(lines: Sequence[Line]) -> dict[str, Decimal]:
    parts = {
        "ledger": [line.booked.cost for line in lines],
        "bill": [line.bill for line in lines],
        "difference": [line.difference for line in lines],
        "unsettled_at_most": [line.booked.at_most for line in lines],
        "explained": [line.explained for line in lines],
        "unexplained": [line.unexplained for line in lines],
    }
    return {name: sum(amounts, Decimal(0)) for name, amounts in parts.items()}


def _figures(lines: Sequence[Line]) -> Json:
    return {name: exact(amount) for name, amount in _sums(lines).items()} | {
        "unsettled_calls": sum(line.booked.unsettled for line in lines),
        "unpriced_calls": sum(line.booked.unpriced for line in lines),
        "agrees": all(line.agrees for line in lines),
    }


def _counts(counts: Counter[str]) -> Json:
    return {name: counts[name] for name in COUNTS.values()}


def fields(comparison: Reconciliation) -> Json:
    bill = comparison.bill
    lines = [
        {"day": line.day.isoformat(), "model": line.model}
        | _figures([line])
        | {"ledger_counts": _counts(line.booked.counts)}
        | {"bill_counts": _counts(line.billed.counts) if bill.has_counts else None}
        for line in comparison.lines
    ]
    left_out = {reason: comparison.left_out[reason] for reason in LEFT_OUT}
    return (
        {"currency": bill.currency, "time_zone": str(bill.zone)}
        | _figures(comparison.lines)
        | {"lines": lines, "left_out": left_out}
    )


def _amounts(lines: Sequence[Line]) -> list[str]:
    """The table's sums for these lines. One that is not zero never looks like zero."""
    sums = _sums(lines)
    return [
        f"{sums[name]:,.4f}" if round(sums[name], 4) else f"{sums[name].normalize():.1g}" for name in SHOWN
    ]


def _table(lines: Sequence[Line]) -> Table:
    amounts = (Column(name.capitalize(), justify="right", no_wrap=True) for name in SHOWN)
    table = Table(
        Column("Day", no_wrap=True), Column("Model", overflow="fold"), *amounts, box=None, pad_edge=False
    )
    for line in lines:
        table.add_row(
            str(line.day), one_line(line.model), *_amounts([line]), style=None if line.agrees else "red"
        )
    table.add_row("Total", "", *_amounts(lines), style="bold")
    return table


def _cause(line: Line, *, has_counts: bool) -> str:
    if line.booked.unpriced:
        return (
            f"no CNY price is known for {counted(line.booked.unpriced, 'call')}, so the ledger's sum is short"
        )
    if not has_counts:
        return "the whole ZIP would show which tokens differ"
    more = {name: line.billed.counts[kind] - line.booked.counts[kind] for kind, name in COUNT_NAMES.items()}
    if differing := [f"{number:+,} {name}" for name, number in more.items() if number]:
        return f"the bill has {', '.join(differing)}"
    return "the tokens agree, so the prices differ"


def _notes(comparison: Reconciliation) -> Iterator[str]:
    lines, total = comparison.lines, _figures(comparison.lines)
    if total["unsettled_calls"]:
        unsettled = counted(total["unsettled_calls"], "unsettled call")
        most = f"{total['unsettled_at_most']} {comparison.bill.currency}"
        yield f"Explained is the part of a difference that {unsettled} can account for, at most {most}."
    for line in lines:
        if not line.agrees:
            cause = _cause(line, has_counts=comparison.bill.has_counts)
            yield f"{line.day}, {one_line(line.model)}: {cause}."
    if left_out := [f"{counted(n, 'call')} {LEFT_OUT[reason]}" for reason, n in comparison.left_out.items()]:
        yield f"Left out: {', '.join(left_out)}."
    if total["agrees"]:
        yield "The ledger agrees with the bill."
    else:
        yield (
            "The ledger and the bill differ. The bill also covers other uses of the account, "
            "and a call that ran over midnight may be billed on the next day."
        )


def report(path: Path, currency: str | None, *, as_json: bool) -> None:
    bill = read_bill(path, currency)
    comparison = compare(open_runs(Context.load()), bill)
    if as_json:
        return click.echo(json.dumps(fields(comparison)))
    out = console()
    out.print(f"In {bill.currency}, with days in {bill.zone}.\n")
    out.print(_table(comparison.lines))
    out.print("", *_notes(comparison), sep="\n")
