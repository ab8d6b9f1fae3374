"""Runs a node as a Celery worker.

Celery has a thread of its own and no say in signals, so that stopping works whatever state the broker is in.
"""

import gc
import logging
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

from celery import Celery, signals
from celery.apps.worker import Worker
from celery.concurrency.thread import TaskPool
from celery.exceptions import SecurityWarning
from celery.worker import state

import worker.providers.chat  # noqa: F401 - the first wave of calls would all wait for it
from models.errors import UserError
from worker.engine.node import Node
from worker.engine.work import JobFailed
from worker.stop import INTERRUPTED
from worker.transport.app import TASK, queue_of
from worker.transport.one_core import keep_to_one_core

log = logging.getLogger(__name__)

REVIEW_THREADS = 8  # A review job takes no slot.
POLL_SECONDS = 0.05
SWITCH_SECONDS = 0.1  # Every thread that waits for the interpreter wakes this often, to no purpose.
YOUNG_OBJECTS = 20_000  # Between two garbage collections; at the default, they take 5% of the time.
FAREWELL_SECONDS = 2  # For Celery to tell monitors that the worker has left.


class _Consumer(Worker):
    def install_platform_tweaks(self, worker: object) -> None:
        """Celery would install its signal handlers here."""


def _pool(node: Node) -> type[TaskPool]:
    class Pool(TaskPool):
        """Celery's pool of threads. If it cannot start one more, the task waits for one that is busy."""

        def on_apply(self, *arguments: Any, **options: Any) -> Any:
            try:
                return super().on_apply(*arguments, **options)
            except RuntimeError:
                node.out_of_threads(self.info["threads"])

    return Pool


def _tune_interpreter() -> None:
    """Suits Python to hundreds of threads that mostly wait, and that all block of their own accord."""
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
    gc.enable()
    keep_to_one_core()


def _consume(app: Celery, node: Node) -> threading.Thread:
    """Starts Celery's thread, and returns it once jobs can arrive."""

    @app.task(name=TASK, throws=(JobFailed,))
    def job(job_id: int) -> str:
        return node.do(job_id)

    warnings.simplefilter("ignore", SecurityWarning)  # It warns root of pickle, which is not accepted here.
    ready = threading.Event()
    signals.worker_ready.connect(lambda **_: ready.set(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Leaves logging as the caller set it.
    consumer = _Consumer(
        app=app,
        hostname=f"proofmill@{node.id}",
        pool_cls=_pool(node),
        concurrency=node.capacity.wanted + REVIEW_THREADS,
        queues=[queue_of(node.id)],
        without_mingle=True,
        without_gossip=True,
        quiet=True,
    )
    thread = threading.Thread(target=consumer.start, name="celery", daemon=True)
    thread.start()
    while thread.is_alive() and not ready.wait(POLL_SECONDS):
        pass
    return thread


def _catch_stop_signals() -> list[int]:
    """A list that grows by each one received."""
    caught: list[int] = []
    stops = {signal.SIGTERM, signal.SIGINT}
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        stops.add(signal.SIGHUP)
    for number in stops:
        signal.signal(number, lambda received, _: caught.append(received))
    return caught


def serve(app: Celery, node: Node, on_ready: Callable[[], None]) -> None:
    """Works until SIGTERM or Ctrl-C, and then until every call in flight has been booked."""
    node.capacity.fit_process_limits()
    celery = _consume(app, node)
    _tune_interpreter()
    caught = _catch_stop_signals()
    node.start()
    on_ready()
    while celery.is_alive() and not caught:
        time.sleep(POLL_SECONDS)
    node.drain()
    log.info(
        "Stopping. Jobs to finish first: %d. A further Ctrl-C cuts them short.", len(node.running_jobs.now())
    )
    while node.running_jobs.now():
        if signal.SIGINT in caught[1:]:
            for running in node.running_jobs.now():
                running.stop.fire(INTERRUPTED)
        time.sleep(POLL_SECONDS)
    node.stop()
    state.should_stop = 0  # type: ignore[assignment]  # An exit code, whatever the stubs say.
    celery.join(FAREWELL_SECONDS)
    if not caught:
        raise UserError("Celery stopped, so this worker did too. Its calls are booked; start it again.")
