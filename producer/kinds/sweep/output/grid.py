"""The report's grid of items by arms."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

from markupsafe import Markup

from models.exchange import Finish
from models.frozen import Json
from producer.kinds.sweep.analysis.sweep_result import SweepResult
from producer.kinds.sweep.results.findings import Grade
from producer.kinds.sweep.results.outcomes import stored_verdict
from producer.kinds.sweep.scoring.estimator import Estimator
from producer.report.packs import pack
from producer.report.rendering import render
from producer.report.typeset import Typesetter
from producer.text.terminal import one_line
from worker.kinds.sweep.design import Arm, lane_key
from worker.kinds.sweep.trial import SECOND_STEP

MAX_GRID_ITEMS = 5000  # items.csv has them all.


def _vote(sample: Json) -> tuple[str, Grade, int, str]:
    """What the grid shows of a sample: its answer or why it has none, its verdict, tokens and last step."""
    blank = "(cut off)" if sample.get("finish") == Finish.LENGTH else "(no answer)"
    said = next(filter(None, map(sample.get, ("failure", "ungraded", "answer", "vote"))), blank)
    tokens = (sample.get("usage") or {}).get("output", 0)
    return one_line(said), stored_verdict(sample), tokens, SECOND_STEP * (sample.get("calls", 1) > 1)


def _trials(estimator: Estimator, arm: Arm, count: int, vote: Callable[[int], object]) -> Iterator[Json]:
    """The arm's first trials. `vote` gives what is shown of the sample at a place."""
    played, order = estimator.played[arm.name], estimator.replays[estimator.sweep.pool(arm)].order
    columns = played.chosen, played.missing, played.tied, estimator.samples_read(arm.name), order
    for at, missing, tied, read, places in zip(*(each[:count].tolist() for each in columns), strict=True):
        chosen = estimator.columns.stored[at]
        verdict = Grade.WRONG if tied else Grade.INVALID
        if answer := chosen.get("answer") or chosen.get("vote"):
            verdict = stored_verdict(chosen)
        yield {
            "verdict": Grade.MISSING if missing else verdict,
            "answer": answer and one_line(answer),
            "tied": tied,
            "samples": list(map(vote, places[:read])),
        }


def grid(result: SweepResult) -> Markup:
    """The inside of a section of class `grid`."""
    if not (estimator := result.estimator):
        return Markup()
    arms, typesetter, repeats = [arm.arm for arm in result.arms], Typesetter(), result.sweep.repeats
    vote = cache(lambda at: _vote(estimator.columns.stored[at]))
    trials = [_trials(estimator, arm, MAX_GRID_ITEMS * repeats, vote) for arm in result.sweep.arms]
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
            "arms": [list(islice(each, repeats)) for each in trials],
        }
        for index, item in enumerate(result.items.items[:MAX_GRID_ITEMS])
    ]
    pools = {arm.name: result.sweep.pool(arm) for arm in result.sweep.arms}
    packed = pack(
        "grid", {"arms": arms, "pools": pools, "items": items, "imported": bool(result.sweep.imported)}
    )
    return render("grid", result=result, packed=packed, max_items=MAX_GRID_ITEMS)
