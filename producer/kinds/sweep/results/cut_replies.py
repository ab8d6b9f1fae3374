"""Notices replies that the output cap cuts off, while a sweep runs."""

from collections.abc import Iterator

from models.store import sample_calls
from models.store.stored_run import StoredRun
from worker.kinds.sweep.design import Batch

TOO_MANY = 0.05  # From this share of cut replies on, the cap is part of what is measured.
LEAST_CUT = 2  # One long reply shows nothing yet.
LATEST_CALLS = 2000  # Only these are read, so that a look takes no longer as the run grows.


def early_warnings(run: StoredRun) -> Iterator[str]:
    """A warning for each model and cap. It holds no count, so it stays the same as replies come in."""
    sweeps = Batch.of(run.spec).sweeps
    # The first call on a thinking budget is meant to be cut off.
    pools = {(s.model, s.pool(arm)): arm.budget for s in sweeps if not s.guard.block for arm in s.arms}
    with run.database.read() as tx:
        counts = sample_calls.cut_counts(tx, run.id, LATEST_CALLS)
    for model, cap in dict.fromkeys(
        (found.model, found.cap)
        for found in counts
        if pools.get((found.model, found.arm), found.cap) != found.cap
        and found.cut >= max(LEAST_CUT, TOO_MANY * found.replies)
    ):
        most = run.spec.models[model].max_output
        hint = f"`producer resume --max-tokens {min(4 * cap, most)}` draws the affected arms again."
        yield (
            f"Warning: the cap of {cap:,} tokens is cutting off replies of {model}, which count as wrong. "
            + (hint if cap < most else "The model can write no more than that.")
        )
