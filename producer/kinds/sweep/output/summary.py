"""What `status` shows of a sweep, in a time that does not grow with the run."""

from dataclasses import replace
from typing import Self

from models.frozen import Frozen, Json
from models.store.stored_run import StoredRun
from producer.kinds.sweep.analysis.sweep_result import Analysis
from producer.kinds.sweep.output.fields import json_fields
from producer.kinds.sweep.output.overview import Overview, batch_table, overview
from producer.kinds.sweep.output.tables import Table, tables
from worker.kinds.sweep.design import Batch, lane_key

LIVE_OUTCOMES = 1100  # A running sweep is looked at often, so each look reads at most about this many.
FORM = 4  # Raised when `Summary` changes, so that one kept by an earlier release is made anew.


class Summary(Frozen):
    """An analysis without its items: small enough to keep with a stopped run."""

    fields: Json
    pages: list[Overview]  # One for each ranking.
    picks: Table

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        pages = []
        for ranking in analysis.comparisons:
            page = overview(ranking, analysis.sweeps)
            own = [] if ranking.joint else tables(analysis.sweeps[min(ranking.sweeps)])
            pages.append(replace(page, tables=[table for table in (*page.tables, *own) if not table.detail]))
        return cls(fields=json_fields(analysis), pages=pages, picks=batch_table(analysis.comparisons))


def first_results(run: StoredRun, batch: Batch) -> dict[str, Json]:
    """The results of each sweep's first items; of all, if it is small."""
    return run.results(
        [
            lane_key(number, at, repeat)
            for number, sweep in enumerate(batch.sweeps)
            for affordable in [LIVE_OUTCOMES // (len(batch.sweeps) * sweep.repeats * len(sweep.arms))]
            for at in range(min(sweep.items, affordable or 1))
            for repeat in range(sweep.repeats)
        ]
    )


def _summary(run: StoredRun) -> Json:
    from producer.kinds.sweep.analysis.pipeline import (  # A kept summary needs no numpy.
        analyse,
        analyse_results,
    )

    if run.state != "running":
        return Summary.of(analyse(run)).stored()
    batch = Batch.of(run.spec)
    return Summary.of(analyse_results(run, batch, first_results(run, batch))).stored()


def summarise(run: StoredRun) -> Summary:
    return Summary.model_validate(run.kept(lambda: _summary(run), FORM))
