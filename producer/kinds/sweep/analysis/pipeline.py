"""From a stored run to its findings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from models.errors import UserError
from models.frozen import Json
from models.spec import Kind
from models.store.stored_run import StoredRun
from producer.kinds.sweep.analysis import advice
from producer.kinds.sweep.analysis.ranking import rankings
from producer.kinds.sweep.analysis.sweep_result import Analysis, SweepResult
from producer.kinds.sweep.results.findings import Unit
from producer.kinds.sweep.results.labels import titles, unit_of
from producer.kinds.sweep.results.outcomes import ItemRows
from producer.kinds.sweep.results.verdicts import with_verdicts
from producer.kinds.sweep.scoring.as_run import scores
from producer.kinds.sweep.scoring.by_item import ByItem
from producer.kinds.sweep.scoring.columns import Columns, Flags, Ints
from producer.kinds.sweep.scoring.estimator import Estimator
from producer.kinds.sweep.scoring.other_rules import by_rules, rule_results
from worker.kinds.sweep.asking import settings_sent
from worker.kinds.sweep.design import Batch

NO_GROUP = "(none)"
MAX_UNCOUNTED = 0.05  # If more of a pool's replies lack token counts, its arms would look too cheap.


def _groups(rows: ItemRows, as_run: dict[str, ByItem]) -> dict[str, tuple[int, dict[str, float | None]]]:
    places: dict[str, list[int]] = {}
    for at, item in enumerate(rows.items):
        places.setdefault(item.group, []).append(at)
    if not any(places):
        return {}
    return {
        name or NO_GROUP: (len(items), {arm: found.only(items).accuracy for arm, found in as_run.items()})
        for name in sorted(places)
        for items in [np.array(places[name])]
    }


def _read_by_level(estimator: Estimator) -> dict[str, Ints]:
    """The samples that each level's arms read: each once, however many read it."""
    levels: dict[str, Flags] = {}
    for arm in estimator.sweep.arms:
        replay = estimator.replays[estimator.sweep.pool(arm)]
        read = levels.setdefault(arm.level, np.zeros(len(estimator.columns.stored), bool))
        read[replay.order[replay.was_read(estimator.played[arm.name])]] = True
    return {level: np.flatnonzero(read) for level, read in levels.items()}


def _anatomy(samples: Sequence[Json], kinds: Sequence[str]) -> dict[str, float]:
    """Events of each kind per 1,000 reasoning tokens. Empty when the server showed no reasoning."""
    events = Counter[str]()
    for sample in samples:
        for kind, count in sample.get("cues", {}).items():
            events[kind] += count
    tokens = sum(sample.get("cue_tokens", 0) for sample in samples)
    return {kind: 1000 * events[kind] / tokens for kind in kinds if tokens}


def _lacks_counts(columns: Columns, places: Ints) -> bool:
    replies = places[~columns.failed[places]]
    return bool((~columns.counted[replies]).sum() > MAX_UNCOUNTED * len(replies))


def sweep_result(rows: ItemRows, number: int, title: str, kinds: Sequence[str]) -> SweepResult:
    sweep, unit, partial = rows.sweep, unit_of(rows.sweep), list(advice.partial(rows))
    if not rows:
        return SweepResult(sweep, number, title, unit, rows, partial, list(advice.notes(rows, unit)))
    estimator = Estimator(rows)
    columns = estimator.columns
    if any(_lacks_counts(columns, pools.places) for pools in columns.pools.values()):
        unit = Unit.CALLS
    as_run = {arm.name: estimator.as_run(arm, estimator.rules) for arm in sweep.arms}
    pooled = {arm.name: estimator.pooled(arm, estimator.rules) for arm in sweep.arms}
    under_rules = by_rules(estimator, pooled)
    arms, equal_spend = scores(estimator, as_run, unit)
    levels = _read_by_level(estimator)
    read = np.concatenate(list(levels.values()))
    anatomy = {
        level: _anatomy([columns.stored[at] for at in places.tolist()], kinds)
        for level, places in levels.items()
    }
    result = SweepResult(
        *(sweep, number, title, unit, rows),
        warnings=[*partial, *advice.warnings(estimator, arms, read)],
        notes=list(advice.notes(rows, unit)),
        estimator=estimator,
        arms=arms,
        by_item=pooled,
        estimates={arm: found.estimate(unit, sweep.rates) for arm, found in pooled.items()},
        at_k=list(estimator.at_k()),
        by_rules=under_rules,
        rules=list(rule_results(sweep, under_rules, unit)),
        equal_spend=equal_spend,
        curves=list(estimator.curves()),
        groups=_groups(rows, as_run),
        anatomy={level: rates for level, rates in anatomy.items() if rates},
        served_models=list(columns.tally("served_model", read)),
    )
    estimator.forget_orders()
    return result


def analyse_results(run: StoredRun, batch: Batch, results: Mapping[str, Json]) -> Analysis:
    results = with_verdicts(run, batch, results)
    sweeps = []
    for number, (sweep, title) in enumerate(zip(batch.sweeps, titles(batch.sweeps), strict=True)):
        result = sweep_result(ItemRows.finished(run, sweep, number, results), number, title, list(batch.cues))
        sent = {} if sweep.imported else settings_sent(sweep, run.spec.models[sweep.model])
        sweeps.append(replace(result, sent=sent))
    return Analysis(run.id, run.simulated, run.spent, sweeps, rankings(sweeps))


# A `StoredRun` is one moment of a run, so its table, its files and its report can share one analysis.
_ANALYSES = WeakKeyDictionary[StoredRun, Analysis]()


def batch_of(run: StoredRun) -> Batch:
    if run.spec.kind is Kind.SOLVE:
        raise UserError(
            f"Run {run.id} is a solve, which has no key to score by. Its answers are in answers.csv, and in "
            f"`producer status {run.id} --json`."
        )
    if run.spec.kind is not Kind.SWEEP:
        raise UserError(f"Run {run.id} is not a sweep. `producer runs` lists the runs.")
    return Batch.of(run.spec)


def analyse(run: StoredRun) -> Analysis:
    if run not in _ANALYSES:
        _ANALYSES[run] = analyse_results(run, batch_of(run), run.results())
    return _ANALYSES[run]
