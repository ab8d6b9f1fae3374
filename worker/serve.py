"""Runs a node as a Celery worker."""

import os
import resource
from collections.abc import Callable

from celery import Celery, signals

from worker.app import TASK, queue_of
from worker.engine.node import Node

SPARE_THREADS = 32  # A slot is given out again while the thread that freed it is still returning.
FILES_PER_SLOT = 4


def _allow_files(count: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = count if hard == resource.RLIM_INFINITY else min(count, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def serve(app: Celery, node: Node, on_ready: Callable[[], None]) -> None:
    """Returns after SIGTERM or Ctrl-C, once every call in flight has been booked."""
    _allow_files(1024 + node.slots * FILES_PER_SLOT)
    os.environ.setdefault("C_FORCE_ROOT", "1")  # Celery's worry is pickle, which is not accepted here.

    @app.task(name=TASK)
    def job(job_id: int) -> object:
        return node.work(job_id)

    started = False

    def ready(**_: object) -> None:
        nonlocal started
        node.start()
        started = True
        on_ready()

    signals.worker_ready.connect(ready, weak=False)
    signals.worker_shutting_down.connect(lambda **_: node.drain(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Leaves logging as the caller set it.
    worker = app.Worker(
        hostname=f"proofmill@{node.id}",
        pool_cls="threads",
        concurrency=node.slots + SPARE_THREADS,
        queues=[queue_of(node.id)],
        without_mingle=True,
        without_gossip=True,
        quiet=True,
    )
    try:
        worker.start()
    finally:
        if started:
            node.stop()
