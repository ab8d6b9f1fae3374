"""What the viewer's panel shows of one job: a call with its texts, or work that calls no model."""

import json

from models.frozen import Json
from models.jobs import REVIEW_CHANNEL, JobState
from models.store import browsing
from models.store.rows import CallRow, JobRow
from models.store.runs import RunState
from models.store.stored_run import Exchange, StoredRun
from producer.report.calls import Conversations, call_row, call_texts

MAX_LOOKED_AT = 64  # Of the later jobs of its lane and role, for a call's next turn.
DELETED = "Its texts were deleted."
_ENDED = (JobState.DONE, JobState.FAILED, JobState.CANCELLED)


def _next_turn(run: StoredRun, said: Exchange) -> int | None:
    with run.database.read() as tx:
        later = browsing.later_jobs(tx, said.call.job_id, MAX_LOOKED_AT) if said.reply else ()
    conversations = Conversations()
    conversations.add(0, said)
    for job in later:
        if any(conversations.add(0, each).turn == said.call.job_id for each in run.transcript(job)):
            return job
    return None


def _call(run: StoredRun, call: CallRow, place: str) -> Json:
    row = call_row(call, place)
    if run.row.deleted_at:
        return row | {"texts": [], "note": DELETED}
    (said,) = (each for each in run.transcript(call.job_id) if each.call.attempt == call.attempt)
    following = _next_turn(run, said)
    moving = call.state == "open" or (run.state is RunState.RUNNING and not following)
    return row | {"texts": call_texts(said), "next": following, "moving": moving}


def _fields(heading: str, values: Json) -> list[tuple[str, str]]:
    return [
        (f"{heading}: {name}", value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in values.items()
        if value not in (None, "", [], {})
    ]


def _without_call(run: StoredRun, job: JobRow, place: str) -> Json:
    row = {"job": job.id, "role": job.role, "place": place, "state": job.state, "texts": []}
    row["moving"] = job.state not in _ENDED
    if run.row.deleted_at:
        return row | {"note": DELETED}
    if job.channel == REVIEW_CHANNEL:
        return row | {"note": "A review reads what the run has finished and plans its next jobs. It is free."}
    if "tool" not in (payload := run.payload(job)):
        return row | {"note": "It has made no call."}
    result = json.loads(job.ending or "{}").get("value", {})
    texts = _fields("Request", payload["arguments"]) + _fields("Result", result)
    note = f"A run of the tool {payload['tool']}. It is free."
    return row | {"texts": texts + [("Error", job.error)] * bool(job.error), "note": note}


def panel(run: StoredRun, job: int | str, attempt: int) -> Json | None:
    """The job with that number or place. `moving` says that a later answer may differ."""
    with run.database.read() as tx:
        number = job if isinstance(job, int) else browsing.job_at(tx, run.id, job)
        called = browsing.attempt_of(tx, run.id, number, attempt) if number else None
        other = browsing.job_of(tx, run.id, number) if number and not (called or attempt) else None
    # In a list, the job is a member's.
    if called:
        return _call(StoredRun.load(run.database, called[0].run_id), *called)
    return _without_call(StoredRun.load(run.database, other[0].run_id), *other) if other else None
