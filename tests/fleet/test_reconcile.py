"""A ledger with known rows, against exports whose figures were worked out from the price lists."""

import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import datetime

import pytest

from models.billing.terms import Terms
from models.errors import UserError
from models.store import runs
from models.store.database import Database
from producer.cli.views.reconcile import fields
from producer.reconcile.comparison import compare
from producer.reconcile.export import MAX_BYTES, read_bill
from tests.fleet.fleet import SWEEP, answer
from tests.support.cli import Cli
from tests.support.served import Served

KEY = "sk-0123456789abcdef"
MILLION = "hit = 1000000, miss = 1000000, output = 1000000"
CALLS = [
    ("2026-12-01T20:00Z", f"{MILLION}, cost = 2662000000000"),  # Off-peak, and on the 2nd in Beijing.
    ("2026-12-02T02:00Z", f"{MILLION}, cost = 5324000000000"),  # Peak.
    ("2026-12-02T12:00Z", "state = 'unsettled', hit = 0, miss = 0, output = 0, cost = 0, at_most = 5e11"),
    ("2026-12-02T12:00Z", "simulated = TRUE"),
    ("2026-12-02T12:00Z", "model = 'local', model_asked = 'qwen3'"),
    ("2026-12-02T12:00Z", "state = 'refused'"),
    ("2026-08-01T12:00Z", f"{MILLION}, cost = 1308625000000"),  # Before the known CNY prices.
]
PRICES = {
    "USD": {
        "20261201": ("0.000000022", "0.00000066", "0.00000198"),
        "20261202": ("4.4e-8", "1.32e-6", "3.96e-6"),
    },
    "CNY": {"20261201": ("0.00000015", "0.0000045", "0.0000135"), "20261202": ("3e-7", "9e-6", "2.7e-5")},
}
TYPES = ("input_cache_hit_tokens", "input_cache_miss_tokens", "output_tokens")


def amounts(currency="USD"):
    rows = ["user_id,utc_date,model,api_key_name,api_key,type,price,amount"]
    for day, prices in PRICES[currency].items():
        start = f"7,{day},deepseek-v4-pro,lab,{KEY}"
        rows += [f"{start},{kind},{price},1000000" for kind, price in zip(TYPES, prices, strict=True)]
        rows.append(f"{start},request_count,,1")
    return "\n".join(rows) + "\n"


def costs(currency, **by_day):
    rows = (f"7,{day[1:]},deepseek-v4-pro,Paid,{cost},{currency}\n" for day, cost in by_day.items())
    return "user_id,utc_date,model,wallet_type,cost,currency\n" + "".join(rows)


def zipped(**tables):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in tables.items():
            archive.writestr(f"usage/{name}-2026-12.csv", text)
            archive.writestr(f"__MACOSX/usage/._{name}-2026-12.csv", b"\0")
    return data.getvalue()


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("books"))
    with Served(answer).start() as server:
        cli.configure(server.entry())
        cli(*SWEEP, "--n", len(CALLS))
        server.shutdown()
    with closing(sqlite3.connect(cli.folder / "results" / "proofmill.db")) as database, database:
        database.execute("UPDATE calls SET simulated = FALSE")
        for row, (started, changes) in enumerate(CALLS, 1):
            at = datetime.fromisoformat(started).timestamp()
            database.execute(f"UPDATE calls SET started_at = ?, {changes} WHERE rowid = ?", (at, row))
    yield cli
    cli.close()


@pytest.fixture
def reconcile(books, tmp_path):
    def run(content, currency=None):
        (path := tmp_path / "export").write_bytes(content.encode() if isinstance(content, str) else content)
        return fields(compare(Database(books.settings), read_bill(path, currency)))

    return run


@pytest.mark.parametrize(("currency", "days"), [("USD", ["2.662", "5.324"]), ("CNY", ["18.15", "36.3"])])
def test_each_currency_has_its_own_prices(reconcile, currency, days):
    cost = costs(currency, _20261201=days[0], _20261202=days[1])
    for export in (zipped(amount=amounts(currency), cost=cost), amounts(currency), cost):
        found = reconcile(export)
        assert (found["currency"], found["agrees"], found["difference"]) == (currency, True, "0")
        assert [(line["ledger"], line["bill"]) for line in found["lines"]] == [(day, day) for day in days]
        assert found["left_out"] == {"simulated": 1, "other_vendors": 1, "other_days": 1}


@pytest.mark.parametrize(
    ("bill", "explained", "unexplained", "agrees"),
    [
        ("5.624", "0.3", "0", True),
        ("6", "0.5", "0.176", False),
        ("5.3", "0", "-0.024", False),
        ("5.32", "0", "-0.004", True),
    ],
)
def test_unsettled_calls_explain_only_a_higher_bill(reconcile, bill, explained, unexplained, agrees):
    found = reconcile(costs("USD", _20261202=bill))
    assert (found["explained"], found["unexplained"], found["agrees"]) == (explained, unexplained, agrees)


@pytest.mark.parametrize("cost", ["1234.5", "1,234.50", "1.234,50", "1 234,5", "1.2345E+3"])
def test_a_cost_may_have_its_thousands_marked(reconcile, cost):
    assert reconcile(costs("USD", _20261202=f'"{cost}"'))["bill"] == "1234.5"


def test_an_unsettled_call_is_bounded_at_peak_cny_prices(reconcile, books):
    [job] = books.sql("SELECT worst FROM jobs JOIN calls ON job_id = id WHERE calls.state = 'unsettled'")
    input_tokens = (job.worst - 100 * 1_980_000) / 660_000
    bound = float(reconcile(costs("CNY", _20261202=40))["unsettled_at_most"])
    assert bound == pytest.approx((input_tokens * 9 + 100 * 27) / 1e6)


def test_a_call_with_no_cny_price_is_never_converted_or_agreed(reconcile):
    found = reconcile(costs("CNY", _20260801=0))
    assert (found["ledger"], found["unpriced_calls"], found["agrees"]) == ("0", 1, False)


def test_the_newer_layout_has_its_days_in_its_own_zone(reconcile):
    found = reconcile(
        "user_id,start_time_iso,end_time_iso,model,wallet_type,cost,currency\n"
        "7,2026-12-02T00:00:00+08:00,2026-12-03T00:00:00+08:00,deepseek-v4-pro,Paid,50,CNY\n"
        "7,2026-12-02T00:00:00+08:00,2026-12-03T00:00:00+08:00,deepseek-v4-pro,Granted,4.45,CNY\n"
        "7,2026-12-02T09:00:00+08:00,2026-12-02T10:00:00+08:00,deepseek-v4-flash,Paid,1,CNY\n"
    )
    assert [(line["day"], line["model"], line["ledger"], line["bill"]) for line in found["lines"]] == [
        ("2026-12-02", "deepseek-flash", "0", "1"),
        ("2026-12-02", "deepseek-v4-pro", "54.45", "54.45"),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Usage\n\n" + text.upper().replace("202612", "2026-12-"),
        lambda text: text.replace(",", ";").replace(".", ",").replace("1000000", "1.000.000"),
        lambda text: text.replace("1000000", '"1,000,000"').replace("2026120", "2026/12/"),
    ],
)
def test_a_spreadsheet_changes_nothing(reconcile, saved):
    assert reconcile(saved(amounts())) == reconcile(amounts())


@pytest.mark.parametrize(
    ("export", "cause"),
    [
        (amounts().partition("\n")[2], "no column is named utc_date"),
        (amounts().replace("api_key,type", "type,api_key"), "line 2: type is none of"),
        (amounts().replace("model,api_key_name,api_key", "api_key,api_key_name,model"), "not a model's name"),
        (amounts().replace("20261201", "01/12/2026"), "its day or its month first"),
        (amounts().replace("20261201", "December 2026"), "date cannot be read"),
        (amounts().replace("0.00000066", "NaN"), "price is not a plain number"),
        (amounts().replace("0.00000066", "0.00000067"), "names no currency"),
        (costs("EUR", _20261201=1), "neither USD nor CNY"),
        (zipped(cost=costs("USD", _20261201=1), cost2=costs("CNY", _20261202=1)), "mixes USD and CNY"),
        (zipped(notes="hello"), "holds no amount"),
        (zipped(amount=amounts())[:-30], "damaged"),
        (zipped(amount="0" * (MAX_BYTES + 1)), "unpacks to over"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_bad_export_names_its_fault_and_never_the_key(reconcile, export, cause):
    with pytest.raises(UserError, match=cause) as raised:
        reconcile(export)
    assert "0123456789" not in str(raised.value)


def test_the_command_says_what_differs_and_keeps_no_key(books, tmp_path):
    (path := tmp_path / "usage.zip").write_bytes(zipped(amount=amounts().replace("1000000", "2000000", 1)))
    shown, as_json = books("reconcile", path), books("reconcile", path, "--json")
    assert "2026-12-01, deepseek-v4-pro: the bill has +1,000,000 cache-hit tokens." in shown.out
    assert json.loads(as_json.out)["unexplained"] == "0.022"
    kept = [file.read_bytes() for file in books.folder.rglob("*") if file.is_file()]
    assert KEY not in str([shown, as_json, kept])


def test_deleting_a_run_changes_neither_the_ledger_nor_the_comparison(books, cli):
    shutil.copytree(books.folder / "results", cli.folder / "results", ignore=shutil.ignore_patterns(".*"))
    (export := cli.folder / "export.csv").write_text(amounts("CNY"))

    def figures():
        compared = fields(compare(Database(cli.settings), read_bill(export, None)))
        return compared, cli.sql("SELECT * FROM ledger")

    before, [(run,)] = figures(), cli.sql("SELECT id FROM runs")
    assert cli("delete", "--older-than", 1, "--json").json["deleted"] == []
    assert "Add --yes" in cli("delete", run).err
    assert cli("delete", "--older-than", 0, "--yes", "--json").json == {"deleted": [run], "compacted": True}
    assert figures() == before
    assert not (cli.folder / "results" / run).exists()
    assert "was deleted" in cli("resume", run).err


def test_the_command_that_delete_names_returns_the_space_later(books, cli):
    shutil.copytree(books.folder / "results", cli.folder / "results", ignore=shutil.ignore_patterns(".*"))
    [(run,)], database = cli.sql("SELECT id FROM runs"), Database(cli.settings)
    with database.write() as tx:
        terms = replace(Terms.of(runs.get(tx, run)), stack=None)
        runs.insert(tx, "busy", "At work", runs.spec(tx, run), terms, simulated=True)
    advice = cli("delete", "--older-than", 0, "--yes").out.partition("To return it later: producer ")[2]
    with database.write() as tx:
        runs.stop(tx, "busy", runs.RunState.DONE, None)
    assert cli(*advice.split(), "--json").json == {"deleted": [run], "compacted": True}
