"""The Celery app. Each job is one task on its worker's own queue; Redis holds nothing that SQL lacks."""

import logging
import os
import ssl
import threading
import uuid
from collections.abc import Sequence
from itertools import count
from queue import SimpleQueue

from celery import Celery

from models.store.rows import JobRow

log = logging.getLogger(__name__)

TASK = "proofmill.job"
SOCKET_SECONDS = 4  # A broker that stays silent this long is treated as gone.


def queue_of(worker: str) -> str:
    return f"proofmill.{worker}"


def make_app(broker_url: str) -> Celery:
    # These would win over any setting, and may be meant for another project. So may a celeryconfig.py in
    # the working directory, which Celery's default loader would import.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    app = Celery("proofmill", loader="celery.loaders.app:AppLoader", fixups=[])
    app.conf.update(
        broker_url=broker_url,
        # Left to itself, Celery checks no certificate.
        broker_use_ssl=broker_url.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
        accept_content=["json"],
        task_serializer="json",
        event_serializer="json",
        task_ignore_result=True,
        task_publish_retry=False,
        # The dispatcher never sends more than a worker has slots for, and sends a lost job again.
        worker_prefetch_multiplier=0,
        worker_enable_prefetch_count_reduction=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={
            "socket_timeout": SOCKET_SECONDS,
            "socket_connect_timeout": SOCKET_SECONDS,
            "health_check_interval": SOCKET_SECONDS,  # Finds a connection that is open but deaf.
            "max_retries": 0,
            "priority_steps": [0],  # SQL decides the order.
            "ack_emulation": False,  # Leases in SQL do this work, so there is no visibility timeout.
        },
        # Silences a notice. It cancels only unacknowledged tasks, and a job is acknowledged as it starts.
        worker_cancel_long_running_tasks_on_connection_loss=True,
        worker_disable_rate_limits=True,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    if broker_url.startswith("redis+socket:"):
        # The embedded broker ends with its stack. Queues that expire need Lua, which fakeredis lacks.
        app.conf.update(control_queue_expires=None, event_queue_expires=None)
    return app


class Publisher:
    """Sends jobs to workers on a thread of its own, so that a slow broker never holds up a database write."""

    def __init__(self, app: Celery) -> None:
        self.error: str | None = None
        self._app = app
        self._task_ids = map(f"{uuid.uuid4()}-{{}}".format, count())
        self._outbox: SimpleQueue[tuple[str, Sequence[JobRow]]] = SimpleQueue()
        threading.Thread(target=self._serve, name="publisher", daemon=True).start()

    def publish(self, worker: str, jobs: Sequence[JobRow]) -> None:
        self._outbox.put((worker, jobs))

    def _serve(self) -> None:
        while True:
            try:
                self._send(*self._outbox.get())
                self.error = None
            except Exception as error:
                cause = error.__cause__ or error  # That of a batch says only that it failed.
                if not self.error:
                    log.warning("Cannot send jobs through the broker (%s). They wait in the database.", cause)
                self.error = str(cause)
                while not self._outbox.empty():  # The dispatcher sends these again.
                    self._outbox.get()

    def _send(self, worker: str, jobs: Sequence[JobRow]) -> None:
        """Sends a task for each job. Monitors show its `shadow` as its name, and `argsrepr` as arguments."""
        with self._app.producer_or_acquire() as producer, producer.batch():
            for job in jobs:
                self._app.send_task(
                    TASK,
                    (job.id,),
                    task_id=next(self._task_ids),
                    queue=queue_of(worker),
                    shadow=job.role,
                    argsrepr=" ".join(filter(None, (job.run_id, job.route, job.arm))),
                    kwargsrepr="",
                    ignore_result=True,
                    producer=producer,
                    declare=(),  # Its worker has done that.
                )
