"""The stack's own process. Its standard input brings its log, and the lock that it holds until it ends."""

import gc
import logging
import os
import socket
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from models.errors import UserError
from producer.stack.broker import Broker

# Loaded while the producer is still reading its input. Celery would load the second only as it starts.
PRELOADED = ("producer.stack.keeper", "kombu.transport.redis")


def main() -> None:
    gc.disable()  # Imports leave little garbage. The worker turns it on again.
    broker = Broker(Path(tempfile.mkdtemp(prefix="proofmill-")))
    with suppress(Exception):  # It is raised again once there is a log.
        for module in PRELOADED:
            import_module(module)
    with socket.fromfd(sys.stdin.fileno(), socket.AF_UNIX, socket.SOCK_STREAM) as leash:
        _, lock_and_log, *_ = socket.recv_fds(leash, 1, 2)
    if not lock_and_log:
        return
    for stream in (sys.stdout, sys.stderr):
        os.dup2(lock_and_log[1], stream.fileno())
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    from producer.stack.keeper import run_stack

    try:
        run_stack(broker)
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
