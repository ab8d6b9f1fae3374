"""Dated prices, with peak hours, weekends and holidays, and the discounts for slower delivery."""

from datetime import UTC, date, datetime, timedelta
from decimal import ROUND_CEILING, Decimal
from typing import Annotated

from pydantic import AwareDatetime, Field

from models.billing.money import exact
from models.delivery import Delivery
from models.exchange import Usage
from models.frozen import Frozen

# USD per million tokens. Six decimal places make a token cost a whole number of picodollars.
Rate = Annotated[Decimal, Field(ge=0, le=100_000, decimal_places=6)]
Share = Annotated[Decimal, Field(gt=0, le=100, decimal_places=4)]  # Of the standard price.
Hour = Annotated[int, Field(ge=0, le=24)]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
HOURS_IN_WEEK = 168
SMALLEST_RATE = Decimal("0.000001")


def _fees(search_price: Decimal | None, searches: int) -> Decimal:
    return (search_price * searches).scaleb(-3) if search_price and searches else Decimal(0)


class Rates(Frozen):
    """Token prices. A cache rate left out equals `miss`, but a long write first takes `cache_write`."""

    hit: Rate | None = None
    miss: Rate
    cache_write: Rate | None = None
    cache_write_1h: Rate | None = None
    cache_write_12h: Rate | None = None
    output: Rate

    def _or_miss(self, rate: Decimal | None) -> Decimal:
        return self.miss if rate is None else rate

    def cost(self, usage: Usage) -> Decimal:
        write = self._or_miss(self.cache_write)
        per_million = (
            usage.hit * self._or_miss(self.hit)
            + usage.miss * self.miss
            + (usage.cache_write - usage.cache_write_1h - usage.cache_write_12h) * write
            + usage.cache_write_1h * (write if self.cache_write_1h is None else self.cache_write_1h)
            + usage.cache_write_12h * (write if self.cache_write_12h is None else self.cache_write_12h)
            + usage.output * self.output
        )
        return per_million.scaleb(-6)

    def worst_case(self, input_tokens: int, output_tokens: int) -> Decimal:
        writes = self.cache_write, self.cache_write_1h, self.cache_write_12h
        dearest = max(map(self._or_miss, (self.hit, self.miss, *writes)))
        return (input_tokens * dearest + output_tokens * self.output).scaleb(-6)

    def times(self, share: Decimal) -> "Rates":
        if share == 1:
            return self
        scaled = {name: (rate * share).quantize(SMALLEST_RATE, ROUND_CEILING) for name, rate in self if rate}
        return self.model_copy(update={name: Decimal(exact(rate)) for name, rate in scaled.items()})


class PeakHours(Frozen):
    """When peak rates apply. Hours and dates are in UTC."""

    hours: tuple[tuple[Hour, Hour], ...]
    weekends_exempt_from: date | None = None
    holidays: tuple[tuple[date, date], ...] = ()  # First and last day.

    def covers(self, moment: datetime) -> bool:
        moment = moment.astimezone(UTC)
        day = moment.date()
        if day.weekday() >= 5 and self.weekends_exempt_from and day >= self.weekends_exempt_from:
            return False
        if any(first <= day <= last for first, last in self.holidays):
            return False
        return any(start <= moment.hour < end for start, end in self.hours)


class LongContext(Frozen):
    """Rates for the whole call once its input passes `above` tokens."""

    above: int
    rates: Rates


class Period(Frozen):
    """A model's prices from one date on."""

    since: AwareDatetime = EPOCH
    rates: Rates
    peak_rates: Rates | None = None
    peak: PeakHours | None = None
    long_context: LongContext | None = None
    deliveries: dict[Delivery, Share] = {}  # Those on offer beside the standard one.
    search_price: Rate | None = None  # USD per thousand hosted searches, whatever the delivery.
    quoted_by: str | None = None  # Who we have the prices from, if not from the vendor.

    def fees(self, searches: int) -> Decimal:
        return _fees(self.search_price, searches)

    def share(self, delivery: Delivery) -> Decimal:
        return self.deliveries.get(delivery, Decimal(1))

    def cheapest(self, patience: float) -> Delivery:
        """The cheapest delivery within so many seconds. A batch wins a tie, as its discount is certain."""
        fitting = [each for each, share in self.deliveries.items() if share < 1 and each.wait <= patience]
        return min(
            fitting,
            key=lambda each: (self.share(each), each is not Delivery.BATCH, each.wait),
            default=Delivery.STANDARD,
        )

    def is_peak(self, moment: datetime) -> bool:
        return self.peak is not None and self.peak_rates is not None and self.peak.covers(moment)

    def rates_for(self, input_tokens: int, *, peak: bool) -> Rates:
        if self.long_context and input_tokens > self.long_context.above:
            return self.long_context.rates
        return self.peak_rates if peak and self.peak_rates else self.rates


class AppliedPrice(Frozen):
    """What a ledger row records about the price it was charged at."""

    since: AwareDatetime
    peak: bool
    rates: Rates  # With the delivery's discount taken off.
    search_price: Rate | None = None

    def fees(self, usage: Usage) -> Decimal:
        return _fees(self.search_price, usage.searches)

    def cost(self, usage: Usage) -> Decimal:
        return self.rates.cost(usage) + self.fees(usage)


class Tariff(Frozen):
    """A model's prices over time."""

    periods: tuple[Period, ...] = Field(min_length=1)

    @classmethod
    def flat(cls, rates: Rates) -> "Tariff":
        return cls(periods=(Period(rates=rates),))

    def period(self, moment: datetime) -> Period:
        """The period in force; before the first, the first."""
        begun = [period for period in self.periods if period.since <= moment]
        return max(begun, key=lambda p: p.since) if begun else min(self.periods, key=lambda p: p.since)

    def price(
        self, moment: datetime, input_tokens: int, delivery: Delivery = Delivery.STANDARD
    ) -> AppliedPrice:
        period = self.period(moment)
        peak = period.is_peak(moment)
        rates = period.rates_for(input_tokens, peak=peak).times(period.share(delivery))
        return AppliedPrice(since=period.since, peak=peak, rates=rates, search_price=period.search_price)

    def price_changes(self, start: datetime, end: datetime) -> list[datetime]:
        """The moments after `start`, up to `end`, at which another price may have come into force."""
        changes = [period.since for period in self.periods if start < period.since <= end]
        if any(period.peak for period in self.periods):
            hour = start.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
            hours = min((end - hour) // timedelta(hours=1), HOURS_IN_WEEK)
            changes += [hour + timedelta(hours=step + 1) for step in range(hours)]
        return changes

    def worst_case(
        self, moment: datetime, input_tokens: int, output_tokens: int, delivery: Delivery = Delivery.STANDARD
    ) -> Decimal:
        """The most that a call can cost: at peak price, and with no discount but a batch's certain one."""
        period = self.period(moment)
        rates = period.rates_for(input_tokens, peak=True)
        if delivery is Delivery.BATCH:
            rates = rates.times(period.share(delivery))
        return rates.worst_case(input_tokens, output_tokens)

    def next_off_peak(self, moment: datetime) -> datetime:
        """The first off-peak time from `moment` on, or `moment` if the coming week has none."""
        hour = moment.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
        later = (max(moment, hour + timedelta(hours=step)) for step in range(HOURS_IN_WEEK))
        return next((when for when in later if not self.period(when).is_peak(when)), moment)

    @property
    def free(self) -> bool:
        return not any(period.rates.worst_case(1, 1) or period.search_price for period in self.periods)


FREE = Tariff.flat(Rates(miss=Decimal(0), output=Decimal(0)))
