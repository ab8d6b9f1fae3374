#!/usr/bin/env python3
"""Compares the shipped prices with those of the package genai-prices, today and six months on.

    .venv/bin/pip install --upgrade genai-prices && .venv/bin/python scripts/compare_prices.py [DATE]

It prints each rate that differs, and exits with 1 if one does. The package knows no weekends or holidays, so
DeepSeek's peak is compared on a working day.
"""

import sys
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

from genai_prices import Usage as TheirUsage
from genai_prices import calc_price

from models.billing.money import exact
from models.billing.pricing import Tariff
from models.config.catalog import Catalog
from models.config.file import Config
from models.exchange import Usage
from models.spec import ModelSpec

HALF_YEAR = timedelta(days=183)
OFF_PEAK, PEAK = time(12, tzinfo=UTC), time(2, tzinfo=UTC)
VENDORS = {"deepseek": "deepseek", "gpt": "openai", "claude": "anthropic", "gemini": "google", "grok": "x-ai"}
SIZES = (1000, 100_001, 200_000, 272_001)  # Input tokens: one size in each tier that any vendor has.
OUTPUT = 1000


def moments(tariff: Tariff, day: date) -> list[datetime]:
    found = [datetime.combine(day, OFF_PEAK)]
    if tariff.period(found[0]).peak:
        nights = (datetime.combine(day + timedelta(days=ahead), PEAK) for ahead in range(HALF_YEAR.days))
        found.append(next(night for night in nights if tariff.period(night).is_peak(night)))
    return found


def usages(size: int) -> dict[str, tuple[Usage, TheirUsage]]:
    """A call for each rate, as we count it and as they do."""
    return {
        "miss": (Usage(miss=size), TheirUsage(input_tokens=size)),
        "hit": (Usage(hit=size), TheirUsage(input_tokens=size, cache_read_tokens=size)),
        "cache write": (Usage(cache_write=size), TheirUsage(input_tokens=size, cache_write_tokens=size)),
        "output": (Usage(miss=size, output=OUTPUT), TheirUsage(input_tokens=size, output_tokens=OUTPUT)),
    }


def differences(model: ModelSpec, day: date) -> Iterator[str]:
    vendor = VENDORS[model.name.partition("-")[0]]
    for moment in moments(model.tariff, day):
        for size in SIZES:
            for rate, (usage, theirs) in usages(size).items():
                ours = model.tariff.price(moment, size).rates.cost(usage)
                price = calc_price(theirs, model.name, provider_id=vendor, genai_request_timestamp=moment)
                if ours != price.total_price:
                    figures = f"${exact(ours)} here, ${exact(Decimal(price.total_price))} there"
                    yield f"{model.alias}, {moment:%Y-%m-%d %H:%M}, {rate} at {size:,} tokens in: {figures}"


def main(today: date) -> int:
    catalog, compared, differing = Catalog(Config()), 0, []
    for model in map(catalog.resolve, catalog.aliases()):
        try:
            if not model.simulated:
                differing += [line for day in (today, today + HALF_YEAR) for line in differences(model, day)]
                compared += 1
        except LookupError:
            print(f"{model.alias}: genai-prices does not know {model.name}.")
    print(*differing, f"{compared} models compared, {len(differing)} differences.", sep="\n")
    return int(bool(differing))


if __name__ == "__main__":
    sys.exit(main(date.fromisoformat(sys.argv[1]) if sys.argv[1:] else datetime.now(UTC).date()))
