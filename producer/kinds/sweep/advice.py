"""The words that go with a sweep's figures: warnings, a recommendation, and notes on method."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import groupby

from models.billing.money import exact
from models.exchange import Finish
from producer.kinds.sweep import power
from producer.kinds.sweep.findings import ArmResult, ItemRow, Unit
from worker.kinds.sweep.design import Answers, Sweep
from worker.kinds.sweep.samples import Sample

NEGLIGIBLE = 0.03  # A gap in accuracy that is not worth paying to close.


def spend_text(amount: float | Decimal, unit: Unit, column: Iterable[float | Decimal] = ()) -> str:
    """Dollars show cents, and two figures of the smallest sum in their column, so that points line up."""
    if unit is Unit.TOKENS:
        return f"{amount:,.0f} tokens"
    places = max([2, *(1 - Decimal(usd).adjusted() for usd in (amount, *column) if usd)])
    return f"${amount:,.{places}f}"


def _names(arms: Sequence[ArmResult]) -> str:
    return ", ".join(arm.arm for arm in arms)


def warnings(
    sweep: Sweep, rows: Sequence[ItemRow], arms: Sequence[ArmResult], read: Sequence[Sample]
) -> Iterator[str]:
    if len(rows) < sweep.items:
        yield (
            f"Partial: arms are compared on the first {len(rows):,} of {sweep.items:,} items, since items "
            "that finish early tend to be easy."
        )
    if thinkers := [arm for arm in arms if arm.thought_anyway]:
        yield (
            f"The server thought although thinking was off, in {_names(thinkers)}. "
            "These are not no-thinking results."
        )
    if failures := [sample.failure for sample in read if sample.failure]:
        yield f"Calls failed for good: {len(failures):,} ({failures[0]}). `producer retry` asks again."
    if ungraded := [sample.ungraded for sample in read if sample.ungraded]:
        yield f"Answers with no verdict: {len(ungraded):,} ({ungraded[0]}). `producer rescore` grades again."
    if gaps := [arm for arm in arms if arm.missing]:
        cure = (
            "" if failures or ungraded else " `producer resume --stop none` buys the samples that they lack."
        )
        yield f"Trials are missing from {_names(gaps)}: accuracy is a range, and cost may be too low.{cure}"
    endings = Counter(sample.finish for sample in read if sample.finish)
    if odd := [
        f"{end} {count:,}" for end, count in endings.items() if end not in (Finish.STOP, Finish.LENGTH)
    ]:
        yield f"Replies that ended badly count as invalid: {', '.join(odd)}."
    if unknown := sum(not sample.usage and not sample.failure for sample in read):
        yield f"Replies that came without token counts: {unknown:,}. The arms' costs leave them out."
    if len(served := served_models(read)) > 1:
        yield f"The served model changed on the way: {', '.join(served)}. The arms mix their replies."


def served_models(read: Sequence[Sample]) -> list[str]:
    return list(dict.fromkeys(sample.served_model for sample in read if sample.served_model))


def _cap_effect(arms: Sequence[ArmResult], best: ArmResult) -> Iterator[str]:
    """Names the arms whose cut replies could explain at least half of their gap to the best."""
    capped = [
        arm for arm in arms if arm.lost_to_cap and arm.lost_to_cap >= (best.bounds[0] - arm.bounds[0]) / 2
    ]
    if capped:
        yield (
            f"The token cap, rather than the model, may have held back {_names(capped)}: up to "
            f"{max(arm.lost_to_cap for arm in capped):.0%} of trials failed with a reply cut off. "
            "Raise --max-tokens before you judge them."
        )


def _comparison(arms: Sequence[ArmResult], best: ArmResult, items: int, unit: Unit) -> Iterator[str]:
    others = [(arm, gap) for arm in sorted(arms, key=lambda arm: arm.cost) if (gap := arm.behind_best)]
    if worse := [arm for arm, gap in others if gap.clear]:
        yield f"Clearly less accurate: {_names(worse)}."
    for arm, gap in others:
        if arm.cost < best.cost and gap.interval[1] <= NEGLIGIBLE:
            yield (
                f"Use {arm.arm}: it costs {spend_text(arm.cost, unit)} an item, and is at most "
                f"{gap.interval[1] * 100:.1f} points behind."
            )
            return
    # These may yet prove the better buy: as good for less, or better.
    if contenders := [
        arm
        for arm, gap in others
        if not gap.clear and (arm.cost < best.cost or gap.interval[0] < -NEGLIGIBLE)
    ]:
        rivals = "any other arm" if len(contenders) == len(others) > 1 else _names(contenders)
        yield f"The items are too few to tell it apart from {rivals}. {power.in_words(items, len(arms))}"
        yield "If the suite has more items, `producer resume --n` adds them and buys only those."
    else:
        yield f"Use {best.arm}: no other arm is as accurate for less."


def recommendation(arms: Sequence[ArmResult], items: int, unit: Unit) -> Iterator[str]:
    scored = [arm for arm in arms if arm.accuracy is not None]
    if not scored:
        yield "No item has been scored, so there is nothing to recommend."
        return
    best = next(arm for arm in scored if arm.behind_best is None)
    if not best.accuracy:
        yield "No arm got an item right. Read some replies, and check the prompt and the grader."
    else:
        low, high = best.interval
        score = f"{best.bounds[0]:.0%} to {best.bounds[1]:.0%}" if best.missing else f"{best.accuracy:.0%}"
        yield (
            f"{best.arm} scored {'best, ' * (len(scored) > 1)}{score} (95% interval {low:.0%} to "
            f"{high:.0%}), for {spend_text(best.cost, unit)} an item."
        )
        if len(scored) > 1:
            yield from _comparison(scored, best, items, unit)
    yield from _cap_effect(scored, best)


def notes(sweep: Sweep, rows: Sequence[ItemRow], unit: Unit) -> Iterator[str]:
    price = (
        f"at one tariff, with no cache hits or peak hours: ${exact(sweep.rates.miss)} in and "
        f"${exact(sweep.rates.output)} out per million tokens"
        if unit is Unit.USD
        else "in tokens and time, since the model is free"
    )
    shared = "" if sweep.independent else " Arms share samples, so their sum may exceed what was bought."
    yield f"Each arm is charged for the samples it read, {price}.{shared}"
    if len(caps := [cap for cap, _ in groupby(row.cap for row in rows)]) > 1:
        yield f"The output cap adapted, for all arms together: {', '.join(map(str, caps))} tokens."
    if sweep.grader.answers is Answers.COUNTDOWN:
        yield (
            "Wrong Countdown answers scatter, which flatters voting. These results say nothing of tasks "
            "with no checkable answer."
        )
