"""Puts a judge's verdicts on the samples that it was asked about."""

from collections.abc import Mapping

from models.frozen import Json
from models.store.stored_run import StoredRun
from worker.kinds.sweep import judging
from worker.kinds.sweep.design import Batch, Item, Judge, lane_key


def _judged(run: StoredRun, judge: Judge, item: Item, trial: Json, known: dict[str, Json]) -> Json | None:
    """The trial with its verdicts, or None while one is awaited. Those that `known` lacks are added."""
    copy = trial | {"pools": {name: [*map(dict, pool)] for name, pool in trial["pools"].items()}}
    cases = [(sample, judging.lane_key(judge, item, sample["vote"])) for sample in judging.answered(copy)]
    if unread := {key for _, key in cases if key not in known}:
        known |= run.results(unread)
    for sample, key in cases:
        if key not in known:
            return None
        sample.pop("ungraded", None)
        sample |= known[key]
    return copy


def with_verdicts(run: StoredRun, batch: Batch, results: Mapping[str, Json]) -> Mapping[str, Json]:
    """The results with the judge's verdicts. A trial that awaits one is left out, as unfinished."""
    judged = dict(results)
    for number, sweep in enumerate(batch.sweeps):
        if not (judge := sweep.grader.judge):
            continue
        for at in range(sweep.items):
            keys = [lane_key(number, at, repeat) for repeat in range(sweep.repeats)]
            if not all(key in results for key in keys):
                break  # No later item is scored.
            item = Item.model_validate(run.item(sweep.source.key, at))
            for key in keys:
                if trial := _judged(run, judge, item, judged.pop(key), judged):
                    judged[key] = trial
    return judged
