"""A run's status in sentences, for the terminal and the viewer alike."""

from collections.abc import Iterable, Iterator

from models.billing.money import at_most, dollars
from models.plural import counted
from models.spec import LOCAL_APIS, ModelSpec
from models.store.accounts import Totals
from producer.runs.status import RunStatus
from producer.text.terminal import one_line

ENDINGS = {
    "length": "cut off at the token cap",
    "no_answer": "with reasoning but no answer",
    "refusal": "refused by the model",
    "content_filter": "stopped by a content filter",
    "context_overflow": "too long for the model's context",
    "paused": "paused by the provider between searches",
    "other": "ended for an unknown reason",
}


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def local_models(models: Iterable[ModelSpec]) -> Iterator[str]:
    """What a run takes each model to be that `--api` found on a local server."""
    for model in models:
        if model.one_off and model.api in LOCAL_APIS:
            facts = ["free" if model.tariff.free else "billed", f"a context of {model.context:,} tokens"]
            facts += [counted(model.concurrency, "slot")] if model.concurrency else []
            address, efforts = model.base_url or model.base_url_env, ", ".join(model.efforts)
            yield f"{model.alias} at {address}: {', '.join(facts)}. Its efforts: {efforts}."


def cautions(totals: Totals) -> list[str]:
    """What the dollar figure alone would hide."""
    lines = []
    if totals.unsettled:
        calls = counted(totals.unsettled, "call")
        lines.append(f"Not yet settled: {calls}, {at_most(totals.usd_at_most)} more.")
    if totals.usd_released:
        lines.append(f"You released a further {dollars(totals.usd_released)} that unsettled calls had held.")
    if totals.searches:
        fees = dollars(totals.usd_searches)
        lines.append(f"Hosted searches: {totals.searches:,}. The cost includes their fees of {fees}.")
    if totals.estimated:
        lines.append(f"The dollars of {counted(totals.estimated, 'call')} are an estimate, not a bill.")
    if totals.thought_unasked:
        lines.append(
            f"The model reasoned in {counted(totals.thought_unasked, 'call')} that had thinking off."
        )
    return lines


def troubles(status: RunStatus) -> list[str]:
    lines = [f"Replies {ENDINGS[how]}: {calls:,}." for how, calls in status.endings.items()]
    lines += [f"{counted(jobs, 'job')} failed: {one_line(error)}" for error, jobs in status.failures.items()]
    return lines
