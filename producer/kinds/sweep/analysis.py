"""From a stored run to its findings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from weakref import WeakKeyDictionary

from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.kinds.sweep import advice
from producer.kinds.sweep.curves import curve
from producer.kinds.sweep.findings import Analysis, CurvePoint, ItemRow, SweepResult, Unit
from producer.kinds.sweep.outcomes import finished_items, item_row
from producer.kinds.sweep.scores import scores
from producer.kinds.sweep.tally import Tally
from worker.kinds.sweep.design import Batch, StopRule, Sweep
from worker.kinds.sweep.samples import Sample

NO_GROUP = "(none)"


def title(sweep: Sweep) -> str:
    return f"{sweep.suite} on {sweep.model}, seed {sweep.seed}"


def unit_of(sweep: Sweep) -> Unit:
    return Unit.USD if sweep.rates.worst_case(1, 1) else Unit.TOKENS


def _curves(sweep: Sweep, rows: Sequence[ItemRow]) -> list[CurvePoint]:
    """A stop rule keeps the samples that disagree, so a pool that it cut would give a biased curve."""
    if sweep.stop is not StopRule.NONE:
        return []
    points: list[CurvePoint] = []
    for arm in {arm.level: arm for arm in sorted(sweep.arms, key=lambda arm: arm.samples)}.values():
        pools = [outcome.samples for outcome in Tally.of(arm.name, rows).outcomes]
        if all(len(pool) == arm.samples for pool in pools):
            whole = [pool for pool in pools if not any(sample.failure or sample.ungraded for sample in pool)]
            points += curve(arm.level, whole, sweep.ties)
    return points


def _groups(sweep: Sweep, rows: Sequence[ItemRow]) -> dict[str, tuple[int, dict[str, float | None]]]:
    if not any(row.item.group for row in rows):
        return {}
    ordered = sorted(rows, key=lambda row: row.item.group)
    groups = {name or NO_GROUP: list(group) for name, group in groupby(ordered, lambda row: row.item.group)}
    return {
        name: (len(group), {arm.name: Tally.of(arm.name, group).accuracy for arm in sweep.arms})
        for name, group in groups.items()
    }


def _read_by_level(sweep: Sweep, rows: Sequence[ItemRow]) -> dict[str, list[Sample]]:
    """Each sample once, however many arms read it."""
    levels: dict[str, dict[int, Sample]] = {}
    for arm in sweep.arms:
        levels.setdefault(arm.level, {}).update((id(s), s) for s in Tally.of(arm.name, rows).samples)
    return {level: list(samples.values()) for level, samples in levels.items()}


def _anatomy(samples: Sequence[Sample], kinds: Sequence[str]) -> dict[str, float]:
    """Empty when the server showed no reasoning."""
    events = Counter[str]()
    for sample in samples:
        if sample.cues:
            events.update(sample.cues)
    tokens = sum(sample.cue_tokens for sample in samples)
    return {kind: 1000 * events[kind] / tokens for kind in kinds if tokens}


def sweep_result(sweep: Sweep, rows: list[ItemRow], kinds: Sequence[str]) -> SweepResult:
    unit = unit_of(sweep)
    arms, equal = scores(sweep, rows, unit) if rows else ([], [])
    levels = _read_by_level(sweep, rows)
    read = [sample for samples in levels.values() for sample in samples]
    return SweepResult(
        sweep=sweep,
        title=title(sweep),
        unit=unit,
        items=rows,
        arms=arms,
        equal_spend=equal,
        curves=_curves(sweep, rows),
        groups=_groups(sweep, rows),
        anatomy={level: rates for level in levels if (rates := _anatomy(levels[level], kinds))},
        served_models=advice.served_models(read),
        warnings=list(advice.warnings(sweep, rows, arms, read)),
        recommendation=list(advice.recommendation(arms, len(rows), unit)),
        notes=list(advice.notes(sweep, rows, unit)),
    )


def item_rows(run: StoredRun, sweep: Sweep, number: int, results: Mapping[str, Json]) -> list[ItemRow]:
    return [item_row(sweep, *finished) for finished in finished_items(run, sweep, number, results)]


def analyse_results(run: StoredRun, batch: Batch, results: Mapping[str, Json]) -> Analysis:
    sweeps = [
        sweep_result(sweep, item_rows(run, sweep, number, results), list(batch.cues))
        for number, sweep in enumerate(batch.sweeps)
    ]
    return Analysis(run.id, run.simulated, run.spent, sweeps)


# A `StoredRun` is one moment of a run, so its table, its files and its report can share one analysis.
_ANALYSES = WeakKeyDictionary[StoredRun, Analysis]()


def analyse(run: StoredRun) -> Analysis:
    if run not in _ANALYSES:
        _ANALYSES[run] = analyse_results(run, Batch.of(run.spec), run.results())
    return _ANALYSES[run]
