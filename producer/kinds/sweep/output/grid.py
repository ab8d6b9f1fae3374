"""The report's grid of items by arms."""

from markupsafe import Markup

from models.exchange import Finish
from models.frozen import Json
from producer.kinds.sweep.analysis.sweep_result import SweepResult
from producer.kinds.sweep.results.findings import Grade, TrialOutcome
from producer.kinds.sweep.results.outcomes import verdict_of
from producer.report.packs import pack
from producer.report.rendering import render
from producer.report.typeset import Typesetter
from producer.text.terminal import one_line
from worker.kinds.sweep.design import lane_key
from worker.kinds.sweep.samples import Sample
from worker.kinds.sweep.trial import SECOND_STEP

MAX_GRID_ITEMS = 5000  # items.csv has them all.


def _vote(sample: Sample) -> tuple[str, Grade, int]:
    """What the grid shows of a sample: its answer or why it has none, its verdict, and its output tokens."""
    blank = "(cut off)" if sample.finish is Finish.LENGTH else "(no answer)"
    said = sample.failure or sample.ungraded or sample.answer or sample.vote or blank
    return one_line(said), verdict_of(sample), sample.usage.output if sample.usage else 0


def _trial(outcome: TrialOutcome) -> Json:
    return {
        "verdict": outcome.verdict,
        "answer": outcome.answer and one_line(outcome.answer),
        "tied": outcome.tied,
        "samples": [(*_vote(sample), SECOND_STEP * (sample.calls > 1)) for sample in outcome.samples],
    }


def grid(result: SweepResult) -> Markup:
    """The inside of a section of class `grid`."""
    arms, typesetter = [arm.arm for arm in result.arms], Typesetter()
    items = [
        {
            "id": one_line(item.id),
            "group": item.group,
            "preview": f"{' '.join(map(str, item.numbers))} → {item.reference}"
            if item.numbers
            else one_line(item.prompt),
            "question": typesetter.typed(item.prompt),
            "reference": item.reference,
            "lane": lane_key(result.number, index, 0).removesuffix("0"),
            "arms": [[_trial(outcome) for outcome in row.outcomes[arm]] for arm in arms],
        }
        for index, row in enumerate(result.items[:MAX_GRID_ITEMS])
        for item in [row.item]
    ]
    pools = {arm.name: result.sweep.pool(arm) for arm in result.sweep.arms}
    packed = pack("grid", {"arms": arms, "pools": pools, "items": items})
    return render("grid", result=result, packed=packed, max_items=MAX_GRID_ITEMS)
