"""A sweep's findings."""

from pathlib import Path

from markupsafe import Markup

from models.exchange import Finish
from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.kinds.sweep import plots
from producer.kinds.sweep.analysis import analyse
from producer.kinds.sweep.findings import Comparison, SweepResult, TrialOutcome
from producer.kinds.sweep.tables import batch_table, settings_line, tables
from producer.report.packs import pack
from producer.report.rendering import figure, render
from producer.report.typeset import Typesetter
from producer.text.terminal import one_line
from worker.kinds.sweep.design import lane_key
from worker.kinds.sweep.samples import Sample

MAX_GRID_ITEMS = 5000  # items.csv has them all.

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


def _vote(sample: Sample) -> tuple[str, Comparison, int]:
    tokens = sample.usage.output if sample.usage else 0
    if lacking := sample.failure or sample.ungraded:
        return one_line(lacking), Comparison.MISSING, tokens
    if sample.vote is None:
        blank = "(cut off)" if sample.finish is Finish.LENGTH else "(no answer)"
        return one_line(sample.answer or blank), Comparison.INVALID, tokens
    return (
        one_line(sample.answer or sample.vote),
        Comparison.RIGHT if sample.right else Comparison.WRONG,
        tokens,
    )


def _trial(outcome: TrialOutcome) -> Json:
    return {
        "verdict": outcome.verdict,
        "answer": outcome.answer and one_line(outcome.answer),
        "tied": outcome.tied,
        "samples": [_vote(sample) for sample in outcome.samples],
    }


def _grid(result: SweepResult, sweep: int, typesetter: Typesetter) -> Markup:
    arms = [arm.arm for arm in result.arms]
    items = [
        {
            "id": one_line(item.id),
            "group": item.group,
            "preview": f"{' '.join(map(str, item.numbers))} → {item.reference}"
            if item.numbers
            else one_line(item.prompt),
            "question": typesetter.phrase(item.prompt),
            "reference": item.reference,
            "lane": lane_key(sweep, index, 0).removesuffix("0"),
            "arms": [[_trial(outcome) for outcome in row.outcomes[arm]] for arm in arms],
        }
        for index, row in enumerate(result.items[:MAX_GRID_ITEMS])
        for item in [row.item]
    ]
    return pack("grid", {"arms": arms, "items": items})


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
                grid=_grid(result, index, typesetter),
                max_items=MAX_GRID_ITEMS,
            )
        )
    return Markup().join(parts)
