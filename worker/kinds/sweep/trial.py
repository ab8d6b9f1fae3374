"""One repeat of one item: which samples its arms are certain to read, and the calls that buy them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, takewhile
from operator import attrgetter

from pydantic import Field

from models.exchange import Usage
from models.frozen import Frozen
from models.jobs import Call, Finished
from models.spec import ModelSpec
from worker.kinds.sweep.asking import request_for, seeded
from worker.kinds.sweep.design import Arm, Item, StopRule, Sweep
from worker.kinds.sweep.samples import Sample, TrialResult
from worker.kinds.sweep.voting import Rule

ROLE = "sample"
SECOND_STEP = "/answer"  # Ends the key of the call that makes a model answer once its thinking was cut.


class TrialBrief(Frozen):
    """What a trial is to do: its lane's brief, and the note of each of its calls."""

    sweep: int
    item: Item
    cap: int
    repeat: int = Field(default=0, exclude=True)  # It is stored only in the lane's key.


def rule_for(sweep: Sweep, item: Item) -> Rule:
    """The sweep's rule for one item. Countdown's target stands in the question, so it is no answer key."""
    accepted = item.reference if sweep.stop_in_force is StopRule.VERIFY else None
    return Rule(sweep.stop_in_force, sweep.ties, accepted, sweep.select)


def largest_arms(sweep: Sweep) -> dict[str, tuple[Arm, int]]:
    """By pool: its largest arm, and how many samples that arm reads whatever they say."""
    rule = Rule(sweep.stop_in_force, sweep.ties)
    ordered = sorted(sweep.arms, key=lambda arm: arm.samples)
    return {sweep.pool(arm): (arm, rule.needs([], arm.samples)) for arm in ordered}


def _total_usage(usages: Sequence[Usage]) -> Usage:
    return Usage(**{field: sum(map(attrgetter(field), usages)) for field in Usage.model_fields})


def _next_step(key: str, done: Mapping[str, Finished]) -> str | None:
    """The key of the call that a sample is waiting for, if any."""
    if key in done and "cut_thinking" in done[key].value:
        key += SECOND_STEP
    return None if key in done else key


def _steps(pool: str, done: Mapping[str, Finished]) -> Iterator[list[Finished]]:
    """Each sample's calls, up to the first sample that has not ended: an early one waits for its turn."""
    for key in (f"{pool}/{index}" for index in count()):
        if _next_step(key, done):
            return
        yield [done[step] for step in (key, key + SECOND_STEP) if step in done]


def _sample(steps: Sequence[Finished]) -> Sample:
    last = steps[-1]
    usages = [step.usage for step in steps if step.usage]
    if len(steps) > 1 and (cut := steps[0].usage) and not cut.reasoning:  # It was handed back as thinking.
        usages[0] = cut.model_copy(update={"reasoning": cut.output})
    return Sample(
        **last.value,
        failure=last.failure,
        calls=sum(not step.failure for step in steps),
        finish=last.finish,
        usage=_total_usage(usages) if len(usages) > 1 else next(iter(usages), None),
        seconds=round(sum(step.seconds for step in steps), 3),
        thought=steps[0].thought,
        served_model=last.served_model,
    )


def _calls(
    sweep: Sweep, model: ModelSpec, brief: TrialBrief, arm: Arm, indexes: range, done: Mapping[str, Finished]
) -> Iterator[Call]:
    pool, note = sweep.pool(arm), brief.model_dump(mode="json", exclude_defaults=True)
    cap = sweep.cap_for(arm, brief.cap)
    first = request_for(sweep, model, brief.item, arm.effort, arm.budget or cap)
    for key in (f"{pool}/{index}" for index in indexes):
        if step := _next_step(key, done):
            request = seeded(first, sweep, model, brief.item, brief.repeat, key)
            if step != key:
                forced = {"max_tokens": cap, "forced_thinking": done[key].value["cut_thinking"]}
                request = request.model_copy(update=forced)
            yield Call(key=step, role=ROLE, arm=pool, model=sweep.model, request=request, note=note)


def advance(
    sweep: Sweep, model: ModelSpec, brief: TrialBrief, done: Mapping[str, Finished]
) -> list[Call] | TrialResult:
    rule = rule_for(sweep, brief.item)
    readers: dict[str, list[Arm]] = {}
    for arm in sweep.arms:
        readers.setdefault(sweep.pool(arm), []).append(arm)
    pools = {name: list(_steps(name, done)) for name in readers}
    calls: list[Call] = []
    for name, arms in readers.items():
        # Nothing is known of a failed sample, so it never causes a later one to be bought.
        known = takewhile(lambda steps: not steps[-1].failure, pools[name])
        votes = [steps[-1].value.get("vote") for steps in known]
        if wanted := range(len(pools[name]), max(rule.needs(votes, arm.samples) for arm in arms)):
            calls += _calls(sweep, model, brief, arms[0], wanted, done)
    return calls or TrialResult(
        cap=brief.cap, pools={name: list(map(_sample, pools[name])) for name in pools}
    )
