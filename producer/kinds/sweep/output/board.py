"""A running sweep at a glance."""

from rich.console import Group, RenderableType
from rich.text import Text

from models.billing.money import dollars
from models.store.stored_run import StoredRun
from producer.kinds.sweep.output.summary import first_results
from producer.kinds.sweep.output.tables import Table
from producer.kinds.sweep.output.views import drawn
from producer.kinds.sweep.results.cut_replies import early_warnings
from producer.kinds.sweep.results.findings import Unit
from producer.kinds.sweep.results.labels import titles, unit_of
from producer.kinds.sweep.results.outcomes import ItemRows
from producer.kinds.sweep.results.verdicts import with_verdicts
from producer.kinds.sweep.scoring.as_run import scores
from producer.kinds.sweep.scoring.estimator import Estimator
from producer.text.shares import percent
from producer.text.terminal import plain
from worker.kinds.sweep.design import Batch


def _glance(title: str, rows: ItemRows) -> Table:
    sweep, unit, estimator = rows.sweep, unit_of(rows.sweep), Estimator(rows)
    arms, _ = scores(
        estimator, {arm.name: estimator.as_run(arm, estimator.rules) for arm in sweep.arms}, unit
    )
    lines = [
        [
            arm.arm + " (thought anyway)" * bool(arm.thought_anyway),
            *(percent(arm.accuracy), f"{arm.missing:,}", f"{arm.calls:,}"),
            dollars(arm.usd) if unit is Unit.USD else f"{arm.work:,}",
        ]
        for arm in arms
    ]
    header = ["arm", "accuracy", "missing", "calls", unit]
    return Table(f"{title}: the first {len(rows):,} of {sweep.items:,} items", header, lines)


def board(run: StoredRun) -> RenderableType:
    batch = Batch.of(run.spec)
    results = with_verdicts(run, batch, first_results(run, batch))
    parts: list[RenderableType] = [Text(plain(warning), "yellow") for warning in early_warnings(run)]
    finished, begun = run.lane_counts()
    if any(sweep.grader.judge for sweep in batch.sweeps):
        parts.append(Text(f"{finished:,} of the {begun:,} trials and verdicts begun so far are finished"))
    else:
        parts.append(Text(f"{finished:,} of {batch.trials:,} trials finished"))
    for number, (sweep, title) in enumerate(zip(batch.sweeps, titles(batch.sweeps), strict=True)):
        if rows := ItemRows.finished(run, sweep, number, results):
            parts += drawn(_glance(title, rows))
    return Group(*parts)
