"""The reply behind each of a sweep's samples, and what it cost."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from models.store import imports, sample_calls
from models.store.stored_run import StoredRun
from producer.kinds.sweep.analysis.sweep_result import SweepResult
from worker.kinds.sweep.design import lane_key
from worker.kinds.sweep.trial import SECOND_STEP

SAMPLES_PER_READ = 1000  # Replies may be long, so only about this many are held at once.


class SampleReply(NamedTuple):
    """A sample's reply, and the picodollars really paid for it. An imported one has no job or cost."""

    reply: str | None = None
    job: int | None = None
    cost: int = 0
    at_most: Decimal = Decimal(0)  # In dollars, since it may be unbounded.
    forced_thinking: str | None = None


def _read(run: StoredRun, keys: list[str], imported: bool) -> list[dict[str, SampleReply]]:
    found: dict[str, dict[str, SampleReply]] = {key: defaultdict(SampleReply) for key in keys}
    with run.database.read() as tx:
        if imported:
            for lane, texts in imports.replies(tx, run.id, keys):
                found[lane] |= {key: SampleReply(text) for key, text in texts.items()}
        else:
            # By id, so that under budget forcing the call that answers comes last.
            for lane, key, job in sorted(sample_calls.bought(tx, run.id, keys), key=lambda row: row[2].job):
                before = found[lane][key := key.removesuffix(SECOND_STEP)]
                found[lane][key] = SampleReply(
                    *(job.reply, job.job, before.cost + job.cost, before.at_most + job.at_most),
                    forced_thinking=before.forced_thinking or job.handed_back,
                )
    return list(found.values())


def replies_of(run: StoredRun, result: SweepResult) -> Iterator[dict[str, SampleReply]]:
    """The replies of each finished trial in turn, by `POOL/INDEX`."""
    keys, samples = [], 0
    for place, trial in enumerate(result.items.trials, 1):
        keys.append(lane_key(result.number, *divmod(place - 1, result.sweep.repeats)))
        samples += sum(map(len, trial["pools"].values())) or 1
        if samples >= SAMPLES_PER_READ or place == len(result.items.trials):
            yield from _read(run, keys, result.sweep.imported)
            keys, samples = [], 0
