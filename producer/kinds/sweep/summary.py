"""What `status` shows of a sweep, in a time that does not grow with the run."""

from typing import Self

from models.frozen import Frozen, Json
from models.store.stored_run import StoredRun
from producer.kinds.sweep.analysis import analyse, analyse_results
from producer.kinds.sweep.exports import json_fields
from producer.kinds.sweep.findings import Analysis
from producer.kinds.sweep.tables import Table, batch_table, settings_line, tables
from worker.kinds.sweep.design import Batch, lane_key

LIVE_OUTCOMES = 1100  # A running sweep is looked at often, so each look reads at most about this many.


class Page(Frozen):
    title: str
    settings: str
    tables: list[Table]
    notes: list[str]
    warnings: list[str]
    recommendation: str


class Summary(Frozen):
    """An analysis without its items: small enough to keep with a stopped run."""

    fields: Json
    pages: list[Page]
    overview: Table

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        pages = [
            Page(
                title=result.title,
                settings=settings_line(result),
                tables=[table for table in tables(result) if not table.detail],
                notes=result.notes,
                warnings=result.warnings,
                recommendation=" ".join(result.recommendation),
            )
            for result in analysis.sweeps
        ]
        return cls(fields=json_fields(analysis), pages=pages, overview=batch_table(analysis.sweeps))


def first_results(run: StoredRun, batch: Batch) -> dict[str, Json]:
    """Those of each sweep's first items; of all, if it is small."""
    return run.results(
        [
            lane_key(number, at, repeat)
            for number, sweep in enumerate(batch.sweeps)
            for affordable in [LIVE_OUTCOMES // (len(batch.sweeps) * sweep.repeats * len(sweep.arms))]
            for at in range(min(sweep.items, affordable or 1))
            for repeat in range(sweep.repeats)
        ]
    )


def summarise(run: StoredRun) -> Summary:
    if run.state != "running":
        return Summary.model_validate(run.kept(lambda: Summary.of(analyse(run)).stored()))
    batch = Batch.of(run.spec)
    return Summary.of(analyse_results(run, batch, first_results(run, batch)))
