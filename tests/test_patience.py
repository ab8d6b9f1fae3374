"""`--patience`: what it reads, what it chooses, and what a dry run says of it."""

import json
from decimal import Decimal

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from models.config.catalog import Catalog
from models.config.file import Config, ModelEntry
from models.errors import UserError
from producer.cli.commands.sweep import sweep
from producer.run_options import seconds_in
from producer.runs.patience import choose
from tests.support.needs import wait_for

SWEEP = ["--suite", "countdown5", "--n", "200", "--arms", "highx1", "--max-tokens", "10000"]


@settings(derandomize=True, max_examples=30)
@given(st.integers(0, 9), st.integers(0, 99), st.integers(0, 999), st.sampled_from(["", " "]))
def test_the_parts_of_a_duration_add_up(days, hours, minutes, gap):
    assert seconds_in(f"{days}d{gap}{hours}{gap}Hours{gap}{minutes}min") == 60 * (
        60 * (24 * days + hours) + minutes
    )


@pytest.mark.parametrize("text", ["", "2", "-1h", "h", "1e9h", "2 weeks", "nan", "1h1h"])
def test_what_is_no_duration_is_refused(text):
    with pytest.raises(UserError, match="such as"):
        seconds_in(text)


@pytest.mark.parametrize(
    ("alias", "patience", "delivery", "share"),
    [
        ("gpt-6.2-sol", "0", "standard", "1"),
        ("gpt-6.2-sol", "1.5h", "standard", "1"),
        ("gpt-6.2-sol", "2h", "2h", "0.7"),
        ("gpt-6.2-sol", "12h", "8h", "0.6"),
        ("gpt-6.1-terra", "12h", "flex", "0.5"),
        ("gpt-6.1-terra", "1d", "batch", "0.5"),
        ("claude-opus-5-5", "23h", "standard", "1"),
        ("claude-opus-5-5", "24h", "batch", "0.5"),
        ("deepseek-v4-pro", "4h", "standard", "0.5"),
        ("deepseek-v4-pro", "1h", "standard", "1"),
    ],
)
def test_the_cheapest_delivery_that_fits_is_chosen_at_any_address(alias, patience, delivery, share):
    choice = choose(
        Catalog(Config()).resolve(alias, ModelEntry(base_url="http://127.0.0.1:1")), seconds_in(patience)
    )
    assert (choice.delivery, choice.share) == (delivery, Decimal(share))


@pytest.fixture
def dry_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        result = CliRunner().invoke(sweep, [*SWEEP, "--dry-run", "--json", *words], catch_exceptions=False)
        return json.loads(result.stdout)

    return run


def test_a_dry_run_shows_the_saving_and_counts_the_waves_that_the_cap_forces(dry_run):
    plain, roomy, tight = (
        dry_run("--model", "claude-opus-5-5", "--budget", *more)["estimate"]
        for more in (["100"], ["100", "--patience", "24h"], ["8", "--patience", "24h"])
    )
    assert Decimal(roomy["usd"]["high"]) * 2 == Decimal(plain["usd"]["high"])
    assert roomy["patience"]["saving_usd"] == roomy["usd"]
    assert roomy["patience"]["longest_seconds"] == 86_400
    assert 67 <= tight["affordable_at_once"] < 100 and tight["patience"]["waits"] == {"low": 1, "high": 3}


@pytest.mark.parametrize(
    ("words", "mentions"),
    [(["--budget", "100"], 1), (["--budget", "2"], 0), (["--budget", "100", "--patience", "0"], 0)],
)
def test_a_large_saving_is_mentioned_to_those_who_have_not_chosen(dry_run, words, mentions):
    assert str(dry_run("--model", "claude-opus-5-5", *words)["notes"]).count("add --patience 24h") == mentions


def test_a_sweep_that_is_killed_while_its_batch_waits_is_collected_at_half_price(cli, serve):
    server = serve(alias="simulator")
    cli.env["PROOFMILL_RETRY_SECONDS"] = "0.1"
    running = cli.start(
        "sweep",
        "--suite",
        "countdown5",
        "--n",
        6,
        "--arms",
        "offx1",
        "--model",
        "simulator",
        "--patience",
        "1d",
    )
    wait_for(lambda: server.batches.listing()["data"])
    running.process.kill()
    cli.kill_stack()
    [waiting] = cli("status", "--json").json["submitted"]
    assert (waiting["calls"], waiting["delivery"]) == (6, "batch")
    done, bill = cli("resume", "--json").json, server.bill()
    assert (done["state"], done["calls"], bill["calls"], done["submitted"]) == ("done", 6, 6, [])
    standard = sum(
        Decimal(rate) * bill[name]
        for name, rate in {"hit": "0.022", "miss": "0.66", "output": "1.98"}.items()
    )
    assert Decimal(done["usd"]) == standard / 2_000_000
