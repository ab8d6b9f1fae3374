"""A call during which the price changes."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from models.billing.money import to_pico
from models.config.catalog import Catalog
from models.config.file import Config
from models.exchange import Finish, Message, Reply, Request, Usage
from models.jobs import Call
from models.store import accounts, ledger

USAGE = Usage(miss=1_000_000)


@pytest.mark.parametrize(
    ("alias", "start", "minutes", "least", "most"),
    [
        ("deepseek-v4-pro", "2027-01-05 00:50", 5, "0.66", "0.66"),
        ("deepseek-v4-pro", "2027-01-05 00:50", 20, "0.66", "1.32"),
        ("deepseek-v4-pro", "2027-01-05 01:50", 20, "1.32", "1.32"),
        ("deepseek-v4-pro", "2027-01-05 03:50", 20, "0.66", "1.32"),
        ("deepseek-v4-pro", "2027-01-05 03:50", 140, "0.66", "1.32"),
        ("deepseek-v4-pro", "2027-01-09 00:50", 20, "0.66", "0.66"),  # A Saturday.
        ("gemini-3.8-flash", "2026-12-31 23:50", 5, "0.75", "0.75"),
        ("gemini-3.8-flash", "2026-12-31 23:50", 20, "0.75", "1.5"),
        ("gemini-3.8-flash", "2027-01-01 00:00", 20, "1.5", "1.5"),
    ],
)
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_bill_lies_within_the_bounds_whichever_end_decides(rig, alias, start, minutes, least, most):
    model, began = Catalog(Config()).resolve(alias), datetime.fromisoformat(start).replace(tzinfo=UTC)
    run_id = rig.submit(model, lanes=0)
    request = Request(messages=(Message(role="user", content="?"),), effort="high", max_tokens=10)
    call = Call(key="call", role="link", model=alias, request=request)
    with rig.database.write() as tx:
        job = tx.value("SELECT id FROM jobs")
        entry = ledger.Entry(job, 1, run_id, call, model, to_pico(Decimal(2)), began.timestamp())
        ledger.reserve(tx, "worker", [entry])
        tx.now = (began + timedelta(minutes=minutes)).timestamp()
        for _ in range(2):  # A failed call may be booked twice.
            ledger.settle(tx, [ledger.Settlement(entry, Reply(usage=USAGE, finish=Finish.STOP), "It broke.")])
        [row] = accounts.rows(tx, run_id)
    assert (Decimal(row["usd"]), Decimal(row["usd"]) + Decimal(row["usd_at_most"])) == (
        Decimal(least),
        Decimal(most),
    )
    assert row["state"] == ("settled" if least == most else "unsettled")
    assert (row["price"]["rates"]["miss"], rig.run(run_id).spent) == (least, Decimal(least))
