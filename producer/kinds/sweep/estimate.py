"""What a batch may cost, before it starts."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal

from models.exchange import CHARACTERS_PER_TOKEN, Message, Request, Usage
from models.spec import ModelSpec
from producer.kinds.contract import Estimate
from producer.kinds.sweep import power
from worker.kinds.sweep.design import Arm, Batch, Item, Sweep
from worker.kinds.sweep.trial import rule_for

SHORT_REPLY = 200  # Tokens, for the low end.


def _pools(sweep: Sweep, item: Item) -> dict[str, tuple[Arm, int]]:
    """Each pool's largest arm, and the samples that it needs if they all agree."""
    rule = rule_for(sweep, item)
    ordered = sorted(sweep.arms, key=lambda arm: arm.samples)
    return {sweep.pool(arm): (arm, rule.needs([], arm.samples)) for arm in ordered}


def estimate(batch: Batch, models: Mapping[str, ModelSpec], items: Mapping[str, list[Item]]) -> Estimate:
    framing = Request(
        messages=(Message(role="user", content=""),), effort="", max_tokens=1
    ).max_input_tokens()
    now = datetime.now(UTC)
    fewest, most = Counter[str](), Counter[str]()
    low = high = dearest = Decimal(0)
    for sweep in batch.sweeps:
        chosen, tariff = items[sweep.source.key][: sweep.items], models[sweep.model].tariff
        trials = sweep.items * sweep.repeats
        sizes = [len(item.prompt.encode()) for item in chosen]
        mean, longest = sum(sizes) // len(sizes), max(sizes)
        cap = sweep.guard.ceiling if sweep.guard.block else sweep.guard.cap
        short = sweep.rates.cost(Usage(miss=mean // CHARACTERS_PER_TOKEN, output=min(SHORT_REPLY, cap)))
        for name, (arm, certain) in _pools(sweep, chosen[0]).items():
            thinking, steps = arm.budget or 0, 2 if arm.budget else 1
            fewest[name] += trials * certain
            most[name] += trials * arm.samples * steps
            low += trials * certain * short
            read = steps * (mean + framing) + thinking
            high += trials * arm.samples * tariff.worst_case(now, read, thinking + cap)
            first_cap = max(thinking, sweep.guard.cap)
            dearest = max(dearest, tariff.worst_case(now, longest + framing + thinking, first_cap))
    weakest = max(batch.sweeps, key=lambda sweep: (-sweep.items, len(sweep.arms)))
    smallest, arms = weakest.items, len(weakest.arms)
    return Estimate(
        calls={name: (fewest[name], most[name]) for name in most},
        usd=(low, high),
        dearest_call=dearest,
        notes=(
            f"Low end: samples agree, replies take {SHORT_REPLY} tokens, off-peak. "
            "High end: no arm stops early, every reply fills its cap, peak hours.",
            f"{power.in_words(smallest, arms)} That assumes arms that differ on {power.DISAGREEMENT:.0%} "
            f"of items, {power.POWER:.0%} power and a {power.LEVEL:.0%} level.",
        ),
        extra={
            "items": smallest,
            "detectable_difference": power.detectable(smallest),
            "detectable_among_all_arms": power.detectable(smallest, arms),
        },
    )
