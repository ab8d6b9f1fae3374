"""A sweep's findings."""

from pathlib import Path

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.sweep import plots
from producer.kinds.sweep.analysis import analyse
from producer.kinds.sweep.grid import grid
from producer.kinds.sweep.tables import batch_table, settings_line, tables
from producer.report.rendering import figure, render
from producer.report.typeset import Typesetter

# Each plot's file name, the function that draws it, and its caption.
PLOTS = {
    "pareto": (
        plots.pareto,
        "Bars are 95% intervals. Filled points, joined by the dashed line, are the Pareto front: "
        "no other arm is both cheaper and more accurate.",
    ),
    "effort": (plots.effort, "Bars are 95% intervals."),
    "sampling": (
        plots.sampling,
        "Dotted lines are coverage: the share of items with some right sample.",
    ),
    "tokens": (plots.tokens, "The mean over items of the samples that each arm read."),
    "anatomy": (
        plots.anatomy,
        "A heuristic: it counts cue phrases in the reasoning, which need not match what the model did.",
    ),
}


def findings(run: StoredRun, folder: Path) -> Markup:
    analysis, typesetter = analyse(run), Typesetter()
    several = len(analysis.sweeps) > 1
    parts = [render("batch", best=batch_table(analysis.sweeps))] if several else []
    for index, result in enumerate(analysis.sweeps):
        suffix = f"-{index + 1}" if several else ""
        figures = {
            name: figure(drawing, folder, caption)
            for name, (draw, caption) in PLOTS.items()
            if result.arms and (drawing := draw(result, name + suffix, run.simulated))
        }
        parts.append(
            render(
                "sweep",
                result=result,
                suffix=suffix,
                settings=settings_line(result),
                figures=figures,
                tables=tables(result) if result.arms else [],
                grid=grid(result, index, typesetter),
            )
        )
    return Markup().join(parts)
