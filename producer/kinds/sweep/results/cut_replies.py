"""Notices replies that the output cap or a full context cuts off, and says what would help."""

from collections.abc import Iterator

from models.exchange import Finish
from models.frozen import Json
from models.store import sample_calls
from models.store.stored_run import StoredRun
from producer.kinds.sweep.results.findings import Unit
from producer.kinds.sweep.results.labels import unit_of
from worker.kinds.sweep.design import Batch, Sweep

TOO_MANY = 0.05  # From this share of cut replies on, the cap is part of what is measured.
LEAST_CUT = 2  # One long reply shows nothing yet.
LATEST_CALLS = 2000  # Only these are read, so that a look takes no longer as the run grows.
LARGER_CONTEXT = "If you run its server, give each call a larger context, and start a new sweep."


def was_cut(sample: Json) -> bool:
    """Whether a stored sample ran out of tokens. A prompt that was too long to start on did not."""
    if (finish := sample.get("finish")) == Finish.CONTEXT_OVERFLOW:
        return bool((sample.get("usage") or {}).get("output"))
    return finish == Finish.LENGTH


def cause_and_cure(sweep: Sweep, finish: str) -> tuple[str, str]:
    """What cut off replies that ended so, and what helps."""
    if finish == Finish.CONTEXT_OVERFLOW:
        return "A full context", _context_cure(sweep)
    return "The output cap", _cap_cure(sweep)


def _context_cure(sweep: Sweep) -> str:
    return f"A higher cap cannot help. {LARGER_CONTEXT if unit_of(sweep) is Unit.TOKENS else ''}".rstrip()


def _cap_cure(sweep: Sweep) -> str:
    if sweep.higher_cap:
        return f"`producer resume --max-tokens {sweep.higher_cap}` draws the affected arms again."
    if unit_of(sweep) is Unit.TOKENS:
        table = "If it has a table in proofmill.toml, raise `context` and `max_output` there."
        return f"The model has room for no higher cap. {LARGER_CONTEXT} {table}"
    return "The model can write no more than that."


def _warnings(sweep: Sweep, found: sample_calls.CutCount) -> Iterator[str]:
    many = max(LEAST_CUT, TOO_MANY * found.replies)
    if found.cut >= many and not sweep.guard.block:
        yield (
            f"Warning: the cap of {found.cap:,} tokens is cutting off replies of {found.model}, which count "
            f"as wrong. {_cap_cure(sweep)}"
        )
    if found.overflowed >= many:
        yield (
            f"Warning: the context of {found.model} is full before its replies end, and they count as wrong. "
            + _context_cure(sweep)
        )


def early_warnings(run: StoredRun) -> Iterator[str]:
    """A warning for each model and cause. It holds no count, so it stays the same as replies come in."""
    sweeps = {(s.model, s.pool(arm)): s for s in Batch.of(run.spec).sweeps for arm in s.arms}
    with run.database.read() as tx:
        counts = sample_calls.cut_counts(tx, run.id, LATEST_CALLS)
    yield from dict.fromkeys(
        warning
        for found in counts
        if (sweep := sweeps.get((found.model, found.arm)))
        for warning in _warnings(sweep, found)
    )
