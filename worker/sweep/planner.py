"""The sweep scheduler: one lane for each repeat of each item, opened in seeded order."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import merge

from models.exchange import Finish, Reply
from models.frozen import Json
from models.spec import RunSpec
from worker.planning import Call, Closed, Conclusion, Finished, Lane, Progress
from worker.sweep import trial
from worker.sweep.anatomy import Cues
from worker.sweep.design import Batch, Sweep, lane_key
from worker.sweep.grading import grade
from worker.sweep.guard import next_cap
from worker.sweep.samples import Reading, Trial

WRAP_UP = "\n\nMy time to think is up, so I will answer now."  # Closes thinking that a budget has cut.
CHARACTERS_PER_TOKEN = 4  # For servers that show their reasoning but do not count it.


def _plan(sweep: Sweep) -> str:
    """Changes when an extension may need more samples of an item that had finished."""
    plan = " ".join([sweep.stop, *(arm.name for arm in sweep.arms)])
    return hashlib.sha256(plan.encode()).hexdigest()[:8]


def _conclusion(results: Iterable[Json]) -> Conclusion:
    failure = None
    for result in results:
        for pool in Trial.model_validate(result).pools.values():
            if not all(sample.failure for sample in pool):
                return Conclusion()
            failure = pool[0].failure
    return Conclusion("failed", reason=f"No sample came back: {failure}")


class SweepPlanner:
    def __init__(self, spec: RunSpec) -> None:
        batch = Batch.model_validate(spec.params)
        self._sweeps = batch.sweeps
        self._cues = Cues(batch.cues)

    def review(self, progress: Progress) -> Iterable[Lane] | Conclusion:
        stamps, results, material = progress.stamps(), progress.results(), progress.material()
        blocks = [self._next_block(number, material, stamps, results) for number in range(len(self._sweeps))]
        # Item by item across the batch, so that a run which stops early still compares all its sweeps.
        lanes = [lane for _, lane in merge(*blocks, key=lambda placed: placed[0])]
        return lanes or _conclusion(results.values())

    def _next_block(
        self, number: int, material: Json, stamps: Mapping[str, str], results: Mapping[str, Json]
    ) -> Iterator[tuple[int, Lane]]:
        """The unfinished lanes of the first block that has any, each with its item's place."""
        sweep = self._sweeps[number]
        items, plan = material[sweep.source.key], _plan(sweep)
        size, cap = sweep.guard.block or sweep.items, sweep.guard.cap
        for start in range(0, sweep.items, size):
            places = range(start, min(start + size, sweep.items))
            keys = {lane_key(number, at, repeat): at for at in places for repeat in range(sweep.repeats)}
            # A block keeps the cap that it first had, however the sweep is extended.
            if earlier := stamps.get(lane_key(number, start, 0)):
                cap = int(earlier.split()[0])
            stamp = f"{cap} {plan}"
            if unfinished := [key for key in keys if key not in results or stamps[key] != stamp]:
                for key in unfinished:
                    yield keys[key], Lane(key, {"sweep": number, "item": items[keys[key]], "cap": cap}, stamp)
                return
            if places.stop < sweep.items:
                pools = (pool for key in keys for pool in Trial.model_validate(results[key]).pools.values())
                cap = next_cap(sweep.guard, cap, (sample for pool in pools for sample in pool))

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
