"""The sweep scheduler: one lane for each repeat of each item, opened in seeded order."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import merge
from itertools import chain
from os.path import commonprefix

from models.exchange import CHARACTERS_PER_TOKEN, Finish, Reply
from models.frozen import Json
from models.jobs import Call, Finished
from models.spec import RunSpec
from worker.planning import Closed, Conclusion, Lane, Progress
from worker.sweep import trial
from worker.sweep.anatomy import Cues
from worker.sweep.design import Batch, Sweep, lane_key
from worker.sweep.grading import grade
from worker.sweep.guard import next_cap
from worker.sweep.samples import Reading, Sample, Trial

WRAP_UP = "\n\nMy time to think is up, so I will answer now."  # Closes thinking that a budget has cut.


def _plan(sweep: Sweep) -> str:
    """Changes when an extension may need more samples of an item that had finished."""
    plan = " ".join([sweep.stop, *(arm.name for arm in sweep.arms)])
    return hashlib.sha256(plan.encode()).hexdigest()[:8]


def _samples(results: Iterable[Json]) -> Iterator[Sample]:
    return (
        sample
        for result in results
        for pool in Trial.model_validate(result).pools.values()
        for sample in pool
    )


def _conclusion(progress: Progress) -> Conclusion:
    """The first lane nearly always shows that a sample came back, and spares reading the rest."""
    failure = None
    for prefix in (lane_key(0, 0, 0), ""):
        for sample in _samples(progress.results(prefix).values()):
            if not (failure := sample.failure):
                return Conclusion()
    return Conclusion("failed", reason=f"No sample came back: {failure}")


def _keys(number: int, sweep: Sweep, start: int) -> Iterator[tuple[int, str]]:
    """The lanes of the block that starts there, each with its item's place."""
    for at in range(start, min(start + (sweep.guard.block or sweep.items), sweep.items)):
        yield from ((at, lane_key(number, at, repeat)) for repeat in range(sweep.repeats))


def _adapted(sweep: Sweep, cap: int, block: list[str], progress: Progress) -> int | None:
    """The cap that follows this block, or None while any of it is open."""
    results = progress.results(commonprefix(block))  # noqa: RUF071 - these are keys, not paths
    if not results.keys() >= {*block}:
        return None
    return next_cap(sweep.guard, cap, _samples(results[key] for key in block))


def _new_lanes(
    number: int, sweep: Sweep, items: list[Json], stamps: Mapping[str, str], progress: Progress
) -> Iterator[tuple[int, Lane]]:
    """Those of the first block that has any to open or reopen, each with its item's place."""
    size, plan, cap = sweep.guard.block or sweep.items, _plan(sweep), sweep.guard.cap
    for start in range(0, sweep.items, size):
        # A block keeps the cap that it first had, however the sweep is extended.
        if earlier := stamps.get(lane_key(number, start, 0)):
            cap = int(earlier.split()[0])
        elif start:
            before = [key for _, key in _keys(number, sweep, start - size)]
            if (adapted := _adapted(sweep, cap, before, progress)) is None:
                return
            cap = adapted
        stamp, opened = f"{cap} {plan}", False
        for at, key in _keys(number, sweep, start):
            if stamps.get(key) != stamp:
                opened = True
                yield at, Lane(key, {"sweep": number, "item": items[at], "cap": cap}, stamp)
        if opened:
            return


class SweepPlanner:
    def __init__(self, spec: RunSpec) -> None:
        batch = Batch.model_validate(spec.params)
        self._sweeps = batch.sweeps
        self._cues = Cues(batch.cues)

    def review(self, progress: Progress) -> Iterable[Lane] | Conclusion:
        stamps, material = progress.stamps(), progress.material()
        blocks = (
            _new_lanes(number, sweep, material[sweep.source.key], stamps, progress)
            for number, sweep in enumerate(self._sweeps)
        )
        # Item by item across the batch, so that a run which stops early still compares all its sweeps.
        lanes = (lane for _, lane in merge(*blocks, key=lambda placed: placed[0]))
        first = next(lanes, None)
        return chain([first], lanes) if first else _conclusion(progress)

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Sequence[Call] | Closed:
        brief = trial.Brief.model_validate(lane.brief)
        step = trial.advance(self._sweeps[brief.sweep], brief, done)
        return (
            Closed(step.model_dump(mode="json", exclude_defaults=True)) if isinstance(step, Trial) else step
        )

    def digest(self, call: Call, reply: Reply) -> Json:
        brief = trial.Brief.model_validate(call.note)
        sweep = self._sweeps[brief.sweep]
        forced = call.request.forced_thinking
        budgeted = any(arm.budget and sweep.pool(arm) == call.arm for arm in sweep.arms)
        if budgeted and forced is None and reply.finish is Finish.LENGTH:
            reading = Reading(cut_thinking=(reply.reasoning or reply.text) + WRAP_UP)
        else:
            reasoning = forced or reply.reasoning
            counted = reply.usage.reasoning if reply.usage and reasoning and not forced else 0
            reading = Reading(
                **vars(grade(reply, brief.item, sweep.grader)),
                cues=self._cues.count(reasoning),
                cue_tokens=counted or len(reasoning) // CHARACTERS_PER_TOKEN,
            )
        return reading.model_dump(mode="json", exclude_defaults=True)
