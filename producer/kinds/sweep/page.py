"""A sweep's findings, as a part of the report."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.sweep.analysis.pipeline import analyse
from producer.kinds.sweep.analysis.sweep_result import SweepResult
from producer.kinds.sweep.output import plots, their_grades
from producer.kinds.sweep.output.chart import PHONE_WIDTH, Sheet
from producer.kinds.sweep.output.grid import grid
from producer.kinds.sweep.output.overview import batch_table, overview, replay_mark
from producer.kinds.sweep.output.tables import settings_line, tables
from producer.kinds.sweep.results.findings import Ranking
from producer.kinds.sweep.results.import_notes import ImportNotes
from producer.report.rendering import figure, render
from producer.report.svg import Drawing

PARETO = (
    "Bars are 95% intervals. Filled points, joined by the dashed line, are the Pareto front: no other arm is "
    "both cheaper and more accurate. The ring marks the recommended arm, under the recommended stop rule and "
    "tie-break; a dotted line leads to it from that arm under its sweep's own."
)
# Each plot's file name, the function that draws it, and its caption.
PLOTS = {
    "effort": (plots.effort, "Bars are 95% intervals."),
    "sampling": (
        plots.sampling,
        "Solid lines are the vote of k samples. Dotted lines are the share of items with some right sample.",
    ),
    "tokens": (plots.tokens, "The mean over items of the samples that each arm read."),
    "anatomy": (
        plots.anatomy,
        "A heuristic: it counts cue phrases in the reasoning, which need not match what the model did.",
    ),
}


def _figure(draw: Callable[[Sheet], Drawing | None], sheet: Sheet, folder: Path, caption: str) -> Markup:
    if not (drawing := draw(sheet)):
        return Markup()
    return figure(drawing, folder, caption, narrow=draw(replace(sheet, width=PHONE_WIDTH)))


def ranking_section(
    ranking: Ranking, results: Sequence[SweepResult], folder: Path, *, suffix: str, simulated: bool
) -> Markup:
    """A ranking's part of the page. `suffix` tells it from the page's other rankings."""
    page = overview(ranking, results)
    sheet = Sheet(f"pareto{suffix}", simulated, page.replay)
    plot = _figure(partial(plots.pareto, ranking), sheet, folder, PARETO)
    return render("ranking", page=page, suffix=suffix, plot=plot)


def _sweep_section(run: StoredRun, result: SweepResult, folder: Path, suffix: str, label: str) -> Markup:
    """A sweep's part of the page. `label` tells it from the sweeps that it is ranked with, if any."""
    replay = replay_mark([result])
    return render(
        "sweep",
        result=result,
        suffix=suffix,
        label=label,
        settings=settings_line(result),
        figures={
            name: _figure(partial(draw, result), Sheet(name + suffix, run.simulated, replay), folder, caption)
            for name, (draw, caption) in PLOTS.items()
        },
        tables=tables(result),
        grid=grid(result),
    )


def _sections(run: StoredRun, folder: Path) -> Iterator[Markup]:
    analysis = analyse(run)
    results, rankings = analysis.sweeps, analysis.comparisons
    if len(rankings) > 1:
        yield render("batch", best=batch_table(rankings))
    for ranking in rankings:
        suffix = f"-{min(ranking.sweeps) + 1}" if len(rankings) > 1 else ""
        yield ranking_section(ranking, results, folder, suffix=suffix, simulated=run.simulated)
        for number, label in ranking.labels.items():
            if results[number].arms:
                suffix = f"-{number + 1}" if len(results) > 1 else ""
                yield _sweep_section(run, results[number], folder, suffix, label)
    if (notes := ImportNotes.of(run)).graders or notes.warnings:
        yield render("their_grades", warnings=notes.warnings, tables=list(their_grades.tables(notes)))


def findings(run: StoredRun, folder: Path) -> Markup:
    return Markup().join(_sections(run, folder))
