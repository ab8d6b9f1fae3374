"""What `--patience` does for a run: each model's delivery, what that saves, and how long it may take."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal

from models.billing.pricing import Period
from models.delivery import HOUR, Delivery
from models.spec import ModelSpec, RunSpec
from producer.kinds.contract import Draft, Estimate

DAY = 24 * HOUR
LARGE_SAVING = Decimal(5)  # Dollars, at the middle of the estimate.
WHOLE = Decimal(1)


def applied(spec: RunSpec, seconds: float | None) -> RunSpec:
    """The spec with that patience for every model. None leaves it as it is."""
    if seconds is None:
        return spec
    models = {alias: model.model_copy(update={"patience": seconds}) for alias, model in spec.models.items()}
    return spec.model_copy(update={"models": models})


def draft_with(draft: Draft, seconds: float | None) -> Draft:
    members = [draft_with(member, seconds) for member in draft.members]
    return replace(draft, spec=applied(draft.spec, seconds), members=members)


def of(spec: RunSpec) -> float:
    return max((model.patience for model in spec.models.values()), default=0)


@dataclass(frozen=True)
class Choice:
    """One model's delivery."""

    model: str
    delivery: Delivery
    share: Decimal  # Of the standard price, or for a wait until off-peak hours of the peak price.
    wait: float  # The seconds that it may add to each reply.
    off_peak: bool = False


def _longest_peak(period: Period) -> int:
    return HOUR * max((end - start for start, end in period.peak.hours), default=0) if period.peak else 0


def choose(model: ModelSpec, seconds: float) -> Choice:
    period = model.tariff.period(datetime.now(UTC))
    delivery = period.cheapest(seconds)
    peak = _longest_peak(period)
    if delivery is Delivery.STANDARD and seconds and peak and period.peak_rates and period.peak_rates.output:
        # With less patience than that, the first hours of a peak are still paid in full.
        share = period.rates.output / period.peak_rates.output if seconds >= peak else WHOLE
        return Choice(model.alias, delivery, share, min(seconds, peak), off_peak=True)
    return Choice(model.alias, delivery, period.share(delivery), delivery.wait)


@dataclass(frozen=True)
class Outlook:
    """A draft's estimate under some patience."""

    seconds: float
    choices: list[Choice]  # For the models that cost something.
    standard: Estimate

    @classmethod
    def of(cls, draft: Draft, seconds: float) -> "Outlook":
        paid = (model for model in draft.spec.models.values() if not model.tariff.free)
        return cls(seconds, [choose(model, seconds) for model in paid], draft.estimate)

    @property
    def estimate(self) -> Estimate:
        """Of several models' discounts, the low end takes the largest and the high end the smallest."""
        low, high = self.standard.usd
        least = min((WHOLE if each.off_peak else each.share for each in self.choices), default=WHOLE)
        most = max((each.share for each in self.choices), default=WHOLE)
        certain = {each.model: each.share for each in self.choices if each.delivery is Delivery.BATCH}
        held = {alias: usd * certain.get(alias, WHOLE) for alias, usd in self.standard.reservations.items()}
        return replace(self.standard, usd=(low * least, max(low * least, high * most)), reservations=held)

    def waits(self, at_once: int | None) -> tuple[int, int]:
        """How many may follow one another. `at_once` is the number of calls that the cap can reserve for."""
        calls = [sum(each[end] for each in self.standard.calls.values()) for end in (0, 1)]
        fewest, most = self.standard.waves or calls
        crowded = (calls[1] - 1) // at_once if at_once and calls[1] else 0
        return fewest, min(calls[1], most + crowded)

    @property
    def wait(self) -> float:
        return max((each.wait for each in self.choices), default=0)


def worth_mentioning(draft: Draft, budget: Decimal) -> Outlook | None:
    """What a day's patience would do for a run that has none, if it would save much."""
    outlook = Outlook.of(draft, DAY)
    now = datetime.now(UTC)
    # Off-peak hours save something only for a run that would start in a peak.
    gains = [
        1 - each.share
        for each in outlook.choices
        if not each.off_peak or draft.spec.models[each.model].tariff.period(now).is_peak(now)
    ]
    likely = min(budget, sum(draft.estimate.usd) / Decimal(2))
    return outlook if gains and likely * sum(gains) / len(outlook.choices) >= LARGE_SAVING else None
