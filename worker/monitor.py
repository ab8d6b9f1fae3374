"""Tells the log, and Flower while it listens, of each job. To Celery itself, a task is a whole delivery."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from models import ledger
from models.database import Record
from models.ledger import Settlement
from models.money import dollars

log = logging.getLogger(__name__)


def _outcome(call: Settlement | None) -> str:
    if call is None or call.error or call.reply is None:
        return (call and call.error) or "done"
    usd, usage = ledger.charge(call.entry, call.reply), call.reply.usage
    label = "SIMULATED " if call.reply.simulated or call.entry.model.simulated else ""
    tokens = f", {usage.input:,} in, {usage.output:,} out" if usage else ""
    return f"{label}{'unsettled' if usd is None else dollars(usd)}{tokens}"


def watch(consumer: Any, job: Record, do: Callable[[], Settlement | None]) -> None:
    """Flower asks Celery's `consumer` for the group of task events. Until then, none is built."""
    events = consumer.event_dispatcher  # None while it reconnects.
    if not (events and "task" in events.groups) and not log.isEnabledFor(logging.DEBUG):
        do()
        return

    def tell(event: str, **fields: object) -> None:
        with suppress(Exception):  # No monitor is worth a job.
            consumer.event_dispatcher.send(event, uuid=f"{job.run_id}-{job.id}-{job.attempt}", **fields)

    place, began = " ".join(filter(None, (job.run_id, job.route, job.arm))), time.monotonic()
    tell("task-received", name=job.role, args=place)
    tell("task-started")
    outcome = _outcome(do())
    seconds = time.monotonic() - began
    tell("task-succeeded", result=outcome, runtime=seconds)
    log.debug("Job %d, %s of %r, took %.1f s: %r", job.id, job.role, place, seconds, outcome)
