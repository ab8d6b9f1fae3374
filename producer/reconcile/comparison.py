"""The ledger's side of each line of a bill, and what lies between the two."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from urllib.parse import urlsplit

from models.billing.money import from_pico
from models.exchange import Usage
from models.spec import ModelSpec
from models.store import invoices, runs
from models.store.database import Database
from models.store.rows import CallRow
from producer.reconcile.export import Bill, Billed, Slot
from producer.reconcile.prices import USD, billed_name, cny_tariff, cny_tariffs

DEEPSEEK_HOST = "api.deepseek.com"


@dataclass
class Booked:
    counts: Counter[str] = field(default_factory=Counter)
    cost: Decimal = Decimal(0)
    at_most: Decimal = Decimal(0)
    unsettled: int = 0
    unpriced: int = 0  # Calls with no known price in the bill's currency, and so missing from `cost`.


@dataclass(frozen=True)
class Line:
    day: date
    model: str
    booked: Booked
    billed: Billed
    bill: Decimal

    @property
    def difference(self) -> Decimal:
        return self.bill - self.booked.cost

    @property
    def explained(self) -> Decimal:
        """The part of the difference that unsettled calls account for. They can only add to a bill."""
        return max(Decimal(0), min(self.difference, self.booked.at_most))

    @property
    def unexplained(self) -> Decimal:
        return self.difference - self.explained

    @property
    def agrees(self) -> bool:
        return abs(self.unexplained) <= self.billed.rounding and not self.booked.unpriced


@dataclass(frozen=True)
class Reconciliation:
    bill: Bill
    lines: list[Line]
    left_out: Counter[str]  # Calls, by the reason.


def _from_deepseek(model: ModelSpec | None, name: str) -> bool:
    if model is None or billed_name(model.name) != name:  # A resume has replaced it: only its name is left.
        return name in cny_tariffs()
    return model.api == "deepseek" or urlsplit(model.base_url or "").hostname == DEEPSEEK_HOST


def _book(
    booked: Booked, call: CallRow, most_input: int, name: str, started: datetime, currency: str
) -> None:
    booked.counts.update(calls=1, hit=call.hit, miss=call.miss, output=call.output)
    booked.unsettled += call.state != "settled"
    if currency == USD:
        booked.cost += from_pico(call.cost)
        booked.at_most += from_pico(call.at_most)
    elif not (tariff := cny_tariff(name, started)):
        booked.unpriced += 1
    elif call.state == "settled":
        usage = Usage(hit=call.hit, miss=call.miss, output=call.output)
        booked.cost += tariff.price(started, usage.input).rates.cost(usage)
    else:
        booked.at_most += tariff.worst_case(started, most_input, call.max_tokens)


def compare(database: Database, bill: Bill) -> Reconciliation:
    first, last = min(bill.lines)[0], max(bill.lines)[0]
    booked: dict[Slot, Booked] = defaultdict(Booked)
    left_out: Counter[str] = Counter()
    with database.read() as tx:
        models_of = cache(lambda run_id: runs.spec(tx, run_id).models)
        for call, most_input in invoices.billable_calls(tx):
            name, started = billed_name(call.model_asked), datetime.fromtimestamp(call.started_at, bill.zone)
            if call.simulated:
                left_out["simulated"] += 1
            elif not _from_deepseek(models_of(call.run_id).get(call.model), name):
                left_out["other_vendors"] += 1
            elif not first <= started.date() <= last:
                left_out["other_days"] += 1
            else:
                _book(booked[started.date(), name], call, most_input, name, started, bill.currency)
    lines = []
    for slot in sorted(booked.keys() | bill.lines.keys()):
        billed = bill.lines.get(slot, Billed())
        lines.append(Line(*slot, booked[slot], billed, billed.charged if bill.has_costs else billed.priced))
    return Reconciliation(bill, lines, left_out)
