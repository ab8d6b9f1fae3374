"""The probe: a call as small as can be, which asks whether a model's outage is over.

It takes the turn of a waiting job, so it has a ledger row like any call, and leaves that job as it was.
"""

from models import bounds
from models.jobs import PROBE, Call, probe_request
from models.spec import ModelSpec
from models.store import ledger
from models.store.ledger import Entry
from models.store.rows import JobRow
from worker.engine.funds import to_reserve

MAX_TOKENS = 16  # The least that OpenAI's Responses API takes.
DEADLINE_SECONDS = 660  # DeepSeek may keep a call waiting for ten minutes.


def _call(model: ModelSpec) -> Call:
    request = probe_request(model.efforts[0], min(MAX_TOKENS, model.max_output))
    return Call(key=PROBE, role=PROBE, model=model.alias, request=request)


def cost(model: ModelSpec, now: float) -> int:
    """What a probe reserves."""
    return to_reserve(bounds.reservation(model, ledger.utc(now), bounds.CallSize.of(_call(model).request)))


def entry(job: JobRow, model: ModelSpec, now: float) -> Entry:
    deadline = min(model.deadline_seconds, DEADLINE_SECONDS)
    hurried = model.model_copy(update={"deadline_seconds": deadline, "pro": False})
    return Entry(job.id, job.attempt, job.run_id, _call(model), hurried, cost(model, now), now)
