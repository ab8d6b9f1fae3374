"""DeepSeek's two price lists, and the names that it bills under."""

from collections.abc import Collection
from datetime import datetime
from decimal import Decimal
from functools import cache

from models.billing.pricing import Tariff
from models.config.catalog import dated_prices
from models.resources import CONFIGS
from models.textfile import read_toml

USD, CNY = "USD", "CNY"
_ALIASES = {"deepseek-v4-flash": "deepseek-flash", "deepseek-v4-flash-vision-exp": "deepseek-flash"}


def billed_name(model: str) -> str:
    return _ALIASES.get(model.lower(), model.lower())


@cache
def cny_tariffs() -> dict[str, Tariff]:
    listed = read_toml(CONFIGS / "prices-cny.toml", "shipped table")
    return {
        model: Tariff.model_validate(
            {"periods": [each | {"peak": dated_prices(model).period(each["since"]).peak} for each in periods]}
        )
        for model, periods in listed.items()
    }


def cny_tariff(model: str, moment: datetime) -> Tariff | None:
    tariff = cny_tariffs().get(model)
    return tariff if tariff and tariff.period(moment).since <= moment else None


def _per_token(tariff: Tariff) -> set[Decimal]:
    lists = [rates for period in tariff.periods for rates in (period.rates, period.peak_rates) if rates]
    return {rate.scaleb(-6) for rates in lists for rate in (rates.hit, rates.miss, rates.output) if rate}


def currency_of(prices: Collection[tuple[str, Decimal]]) -> str | None:
    """The one currency whose list has all these prices per token, of the models that are on both lists."""
    known = [(model, price) for model, price in prices if model in cny_tariffs()]
    lists = {USD: dated_prices, CNY: cny_tariffs().__getitem__}
    fitting = [
        currency
        for currency, tariff in lists.items()
        if all(price in _per_token(tariff(model)) for model, price in known)
    ]
    return fitting[0] if len(fitting) == 1 else None
