"""What `resume` may add to a solve: more of its questions, or a second try at those that were cut off."""

from collections.abc import Sequence

from models.errors import UserError
from models.frozen import Json
from models.plural import counted
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.kinds.contract import Revision
from producer.kinds.solve.answers import answers_of
from producer.kinds.sweep.drafting import checked_batch, item_count, too_few_items
from producer.kinds.sweep.revising.extending import one_cap
from worker.kinds.sweep.design import Batch, Guard, Sweep


def _again(run: StoredRun, sweeps: Sequence[Sweep], cap: int) -> tuple[Sweep, list[Json]] | None:
    """A sweep of the questions that a lower cap has left without an answer, and its items."""
    first = sweeps[0]
    if cap > (most := run.spec.models[first.model].max_output):
        raise UserError(f"{first.model} writes at most {most:,} tokens. Lower --max-tokens.")
    cut = [each.item for each in answers_of(run) if each.answer is None and each.cut and each.cap < cap]
    if not cut:
        return None
    changes = {
        "source": first.source.model_copy(update={"key": f"{first.source.key}-{len(sweeps)}"}),
        "items": len(cut),
        "guard": Guard(cap=cap, floor=cap, ceiling=most),
    }
    items = [item.model_dump(mode="json", exclude_defaults=True) for item in cut]
    return first.model_copy(update=changes), items


def revise(context: Context, run: StoredRun, given: Json) -> Revision:
    batch, items, warnings = Batch.of(run.spec), {}, list[str]()
    sweeps = list(batch.sweeps)
    if "n" in given:
        first = sweeps[0]
        if given["n"] < first.items:
            raise UserError(f"This run already has {first.items:,} questions. Give the new total.")
        count = item_count(given["n"], first.suite, sum(1 for _ in run.items(first.source.key)))
        sweeps[0] = first.model_copy(update={"items": count})
        warnings += too_few_items(given["n"], sweeps[0])
    if "caps" in given and (again := _again(run, sweeps, cap := one_cap(given["caps"]))):
        sweeps.append(again[0])
        items[again[0].source.key] = again[1]
        warnings.append(f"Asking {counted(len(again[1]), 'question')} again, under a cap of {cap:,} tokens.")
    elif "caps" in given:
        warnings.append("No question has been left without an answer by a lower cap, so none is asked again.")
    params = checked_batch(sweeps, batch.cues).stored()
    return Revision(run.spec.model_copy(update={"params": params}), items, warnings=warnings)
