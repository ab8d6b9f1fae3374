"""One repeat of one item: which samples its arms are certain to read, and the calls that buy them."""

from collections.abc import Mapping, Sequence
from itertools import count, takewhile

from models.exchange import Message, Request, Usage
from models.frozen import Frozen
from worker.planning import Call, Finished
from worker.sweep.design import Arm, Item, StopRule, Sweep
from worker.sweep.samples import Sample, Trial
from worker.sweep.voting import Rule

ROLE = "sample"
SECOND_STEP = "/answer"  # Ends the key of the call that makes a model answer once its thinking was cut.


class Brief(Frozen):
    """A lane's brief, which is also the note of each of its calls."""

    sweep: int
    item: Item
    cap: int


def rule_for(sweep: Sweep, item: Item) -> Rule:
    """Countdown's target stands in the question, so checking for it needs no answer key."""
    return Rule(sweep.stop, sweep.ties, item.reference if sweep.stop is StopRule.VERIFY else None)


def needed(rule: Rule, arm: Arm, pool: Sequence[Sample]) -> int:
    """Nothing is known of a failed sample, so it never causes a later one to be bought."""
    known = takewhile(lambda sample: not sample.failure, pool)
    return rule.needs([sample.vote for sample in known], arm.samples)


def total_usage(usages: Sequence[Usage]) -> Usage:
    return Usage(**{field: sum(getattr(usage, field) for usage in usages) for field in Usage.model_fields})


def _sample(key: str, done: Mapping[str, Finished]) -> Sample | None:
    """None until all of its calls have ended."""
    if key not in done:
        return None
    steps = [done[key]]
    if "cut_thinking" in done[key].value:
        if key + SECOND_STEP not in done:
            return None
        steps.append(done[key + SECOND_STEP])
    last = steps[-1]
    usages = [step.usage for step in steps if step.usage]
    return Sample(
        **last.value,
        failure=last.failure,
        calls=sum(not step.failure for step in steps),
        finish=last.finish,
        usage=total_usage(usages) if len(usages) > 1 else next(iter(usages), None),
        seconds=round(sum(step.seconds for step in steps), 3),
        thought=steps[0].thought,
        served_model=last.served_model,
    )


def _pool(name: str, done: Mapping[str, Finished]) -> list[Sample]:
    """Up to the first that has not ended: one that arrives early waits for its turn."""
    samples = (_sample(f"{name}/{index}", done) for index in count())
    return [sample for sample in takewhile(bool, samples) if sample]


def _call(sweep: Sweep, brief: Brief, arm: Arm, key: str, done: Mapping[str, Finished]) -> Call:
    thinking = done[key].value["cut_thinking"] if key in done else None
    request = Request(
        messages=(Message(role="user", content=brief.item.prompt),),
        effort=arm.effort,
        max_tokens=arm.budget if arm.budget and thinking is None else brief.cap,
        temperature=sweep.temperature,
        forced_thinking=thinking,
    )
    return Call(
        key=key if thinking is None else key + SECOND_STEP,
        role=ROLE,
        arm=sweep.pool(arm),
        model=sweep.model,
        request=request,
        note=brief.model_dump(mode="json", exclude_defaults=True),
    )


def advance(sweep: Sweep, brief: Brief, done: Mapping[str, Finished]) -> list[Call] | Trial:
    rule = rule_for(sweep, brief.item)
    pools = {name: _pool(name, done) for name in dict.fromkeys(map(sweep.pool, sweep.arms))}
    wanted = {
        f"{name}/{index}": arm
        for arm in sweep.arms
        for name in [sweep.pool(arm)]
        for index in range(len(pools[name]), needed(rule, arm, pools[name]))
    }
    calls = [_call(sweep, brief, arm, key, done) for key, arm in wanted.items() if not _sample(key, done)]
    return calls or Trial(cap=brief.cap, pools=pools)
