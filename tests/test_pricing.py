import runpy
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.billing.money import from_pico, to_pico
from models.billing.pricing import FREE, Rates, Tariff
from models.config.catalog import Catalog, dated_prices, prices_checked
from models.config.file import Config
from models.exchange import Usage
from tests.support.needs import ROOT

PRO = dated_prices("deepseek-v4-pro")
SHIPPED = [Catalog(Config()).resolve(alias).tariff for alias in Catalog(Config()).aliases()]

# Dollars, hit, miss and output tokens of each arm in the Countdown-6 run of Saycho-Finally/Addenda-Think.
STUDY = {
    "offx1": ("0.0359", 0, 999, 17_783),
    "lowx1": ("0.1154", 0, 999, 57_957),
    "highx1": ("0.1307", 1280, 667, 65_785),
    "maxx1": ("0.1111", 1280, 823, 55_791),
    "lowx2": ("0.3576", 0, 2997, 179_622),
    "lowx4": ("0.8568", 0, 6329, 430_616),
    "lowx8": ("1.3732", 0, 10_743, 689_939),
    "highx2": ("0.4456", 4608, 1233, 224_536),
    "highx4": ("1.0157", 9728, 2605, 511_946),
    "offx4": ("0.4787", 4224, 5127, 239_958),
    "offx8": ("0.9002", 5120, 9365, 451_454),
}


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize("arm", STUDY)
def test_the_studys_dollars_follow_from_its_tokens(arm):
    usd, hit, miss, output = STUDY[arm]
    cost = PRO.price(at("2026-12-21 12:00"), hit + miss).rates.cost(Usage(hit=hit, miss=miss, output=output))
    assert abs(cost - Decimal(usd)) <= Decimal("0.0002")


@pytest.mark.parametrize(
    ("moment", "output"),
    [
        ("2026-12-21 00:59:59", "1.98"),  # A Monday.
        ("2026-12-21 01:00", "3.96"),
        ("2026-12-21 03:59:59", "3.96"),
        ("2026-12-21 04:00", "1.98"),
        ("2026-12-21 06:00", "3.96"),
        ("2026-12-21 10:00", "1.98"),
        ("2026-12-26 02:00", "1.98"),  # A Saturday.
        ("2026-08-22 02:00", "3.96"),  # A Saturday before weekends were exempt.
        ("2026-10-01 02:00", "1.98"),  # The first and the last day of a holiday.
        ("2026-10-07 02:00", "1.98"),
        ("2026-10-08 02:00", "3.96"),
        *((f"2027-{day} 02:00", "1.98") for day in ("01-01", "02-05", "02-12", "04-05", "05-05", "06-09")),
        *((f"2027-{day} 02:00", "1.98") for day in ("09-15", "10-07")),
        ("2027-06-10 02:00", "3.96"),
        ("2026-07-01 02:00", "0.87"),  # Before there were peak hours.
        ("2026-08-16 15:59:59", "0.87"),
        ("2026-08-16 16:00", "1.98"),
    ],
)
def test_the_price_depends_on_date_and_hour_in_any_time_zone(moment, output):
    for zone in UTC, timezone(timedelta(hours=-8)):
        price = PRO.price(at(moment).astimezone(zone), 0)
        assert (price.rates.output, price.peak) == (Decimal(output), output == "3.96")


def test_each_of_flashs_periods_is_kept():
    moments = "2026-08-01 12:00", "2026-09-09 12:00", "2026-09-10 04:00"
    rates = [dated_prices("deepseek-flash").price(at(moment), 0).rates for moment in moments]
    assert [str(rate.output) for rate in rates] == ["0.28", "0.66", "0.60"]


@pytest.mark.parametrize(
    ("now", "then"),
    [
        ("2026-12-21 01:30", "2026-12-21 04:00"),
        ("2026-12-21 09:59", "2026-12-21 10:00"),
        ("2026-12-21 05:17", "2026-12-21 05:17"),
        ("2026-12-26 02:10", "2026-12-26 02:10"),
    ],
)
def test_the_next_cheap_moment(now, then):
    assert PRO.next_off_peak(at(now)) == at(then)


def test_a_long_prompt_makes_the_whole_call_dearer():
    sol, now = dated_prices("gpt-6.1-sol"), at("2026-12-21 12:00")
    assert [sol.price(now, tokens).rates.output for tokens in (272_000, 272_001)] == [10, 15]


def test_cache_writes_are_priced_apart_and_reasoning_only_once():
    rates = dated_prices("claude-opus-5-5").periods[0].rates
    usage = Usage(hit=1000, miss=100, cache_write=30, cache_write_1h=10, output=7, reasoning=5)
    assert rates.cost(usage) * 10**6 == 200 + 400 + 20 * 5 + 10 * 8 + 7 * 20


def test_a_rate_that_is_left_out_is_not_zero():
    usage = Usage(hit=10**6, cache_write=10**6, cache_write_1h=10**6)
    assert Rates(miss=2, output=3).cost(usage) == 4
    assert Rates(miss=2, cache_write=5, output=3).cost(usage) == 7


@pytest.mark.parametrize("long", ["cache_write_1h", "cache_write_12h"])
def test_a_rate_of_zero_is_not_left_out(long):
    rates = Rates(miss=2, cache_write=5, output=3, **{long: 0})
    assert rates.cost(Usage(cache_write=3 * 10**6, **{long: 10**6})) == 10


def test_free_means_every_rate_is_zero():
    assert FREE.free
    assert not any(tariff.free for tariff in SHIPPED)


counts = st.integers(0, 400_000)


@settings(derandomize=True)
@given(
    st.sampled_from(SHIPPED),
    st.datetimes(
        at("2026-07-01").replace(tzinfo=None), at("2027-07-01").replace(tzinfo=None), timezones=st.just(UTC)
    ),
    st.builds(Usage, hit=counts, miss=counts, cache_write=counts, output=counts),
    counts,
    counts,
)
def test_a_cost_is_whole_picodollars_and_within_its_reservation(tariff, moment, usage, slack, for_an_hour):
    usage = usage.model_copy(update={"cache_write_1h": min(for_an_hour, usage.cache_write)})
    cost = tariff.price(moment, usage.input).rates.cost(usage)
    assert from_pico(to_pico(cost)) == cost
    assert cost <= tariff.worst_case(moment, usage.input + slack, usage.output)


def test_the_table_agrees_with_genai_prices_and_a_missed_change_would_show(capsys):
    script = runpy.run_path(str(ROOT / "scripts" / "compare_prices.py"))
    assert script["main"](prices_checked()) == 0
    assert "does not know" not in capsys.readouterr().out
    flash = Catalog(Config()).resolve("gemini-3.8-flash")
    stale = flash.model_copy(update={"tariff": Tariff(periods=flash.tariff.periods[:1])})
    assert not [*script["differences"](stale, date(2026, 12, 31))]
    assert "miss at 1,000 tokens in: $0.00075 here, $0.0015 there" in next(
        script["differences"](stale, date(2027, 1, 1))
    )
