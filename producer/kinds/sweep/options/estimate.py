"""What a batch may cost, before it starts."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from decimal import Decimal

from models.bounds import CallSize, reservation
from models.exchange import CHARACTERS_PER_TOKEN, FRAMING_TOKENS, Usage
from models.frozen import Json
from models.spec import ModelSpec
from producer.kinds.contract import Estimate, dearest_by_model
from producer.kinds.sweep.results import power
from worker.kinds.sweep import judging
from worker.kinds.sweep.design import Arm, Batch, Sweep
from worker.kinds.sweep.trial import largest_arms

SHORT_REPLY = 200  # Tokens, for the low end.
JUDGING_BYTES = 5000  # Beside the question: the judge's instructions, the key and a long answer.


def _prompt_sizes(sweep: Sweep, items: list[Json]) -> tuple[int, int, int]:
    """The bytes of the mean and of the longest conversation, and the most tokens that frame its turns."""
    shared = [*filter(None, [sweep.system]), *(turn.content for turn in sweep.shots)]
    sizes, turns = [len(item["prompt"].encode()) for item in items], 0
    for at, item in enumerate(items):
        if before := item.get("before"):
            sizes[at] += sum(len(turn["content"].encode()) for turn in before)
            turns = max(turns, len(before))
    lead = len("".join(shared).encode())
    return lead + sum(sizes) // len(sizes), lead + max(sizes), (len(shared) + turns + 2) * FRAMING_TOKENS


def _waves(sweep: Sweep, pools: Iterable[tuple[Arm, int]]) -> tuple[int, int]:
    """The fewest and most waves. A block asks for its certain samples at once, the rest maybe singly."""
    blocks = math.ceil(sweep.items / (sweep.guard.block or sweep.items))
    judged = int(bool(sweep.grader.judge))
    most = max((arm.samples - certain + 1) * (2 if arm.budget else 1) for arm, certain in pools)
    return blocks * (1 + judged), blocks * (most + judged)


def estimate(batch: Batch, models: Mapping[str, ModelSpec], items: Mapping[str, list[Json]]) -> Estimate:
    now = datetime.now(UTC)
    fewest, most = Counter[str](), Counter[str]()
    low = high = Decimal(0)
    sizes: list[tuple[str, CallSize]] = []  # The largest calls, each with its model.
    waves = [(0, 0)]
    for sweep in batch.sweeps:
        chosen, tariff = items[sweep.source.key][: sweep.items], models[sweep.model].tariff
        trials = sweep.items * sweep.repeats
        mean, longest, framing = _prompt_sizes(sweep, chosen)
        cap = sweep.guard.ceiling if sweep.guard.block else sweep.guard.cap
        short = sweep.rates.cost(Usage(miss=mean // CHARACTERS_PER_TOKEN, output=min(SHORT_REPLY, cap)))
        for name, (arm, certain) in (pools := largest_arms(sweep)).items():
            thinking, steps = arm.budget or 0, 2 if arm.budget else 1
            fewest[name] += trials * certain
            most[name] += trials * arm.samples * steps
            low += trials * certain * short
            read = steps * (mean + framing) + thinking
            high += trials * arm.samples * tariff.worst_case(now, read, thinking + cap)
            first_cap = max(thinking, sweep.guard.cap)
            sizes.append((sweep.model, CallSize(longest + framing + thinking, first_cap, arm.effort)))
        waves.append(_waves(sweep, pools.values()))
        if judge := sweep.grader.judge:
            prices = models[judge.model].tariff
            answers = trials * sum(arm.samples for arm, _ in pools.values())
            asked = Usage(miss=(mean + JUDGING_BYTES // 4) // CHARACTERS_PER_TOKEN, output=SHORT_REPLY)
            fewest[judging.ROLE] += sweep.items
            most[judging.ROLE] += answers
            low += sweep.items * prices.period(now).rates.cost(asked)
            high += answers * prices.worst_case(now, mean + JUDGING_BYTES, judge.max_tokens)
            sizes.append((judge.model, CallSize(longest + JUDGING_BYTES, judge.max_tokens, judge.effort)))
    weakest = max(batch.sweeps, key=lambda sweep: (-sweep.items, len(sweep.arms)))
    smallest, arms = weakest.items, len(weakest.arms)
    return Estimate(
        calls={name: (fewest[name], most[name]) for name in most},
        usd=(low, high),
        reservations=dearest_by_model((name, reservation(models[name], now, size)) for name, size in sizes),
        waves=(max(least for least, _ in waves), max(most for _, most in waves)),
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
