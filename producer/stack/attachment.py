"""A producer's hold on the stack: an open socket, which even `kill -9` closes."""

import json
import select
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress

from models.errors import UserError
from producer.stack.home import Home

START_SECONDS = 120  # Far more than a start takes, even with no compiled bytecode on a busy machine.
STOP_SECONDS = 5
POLL_SECONDS = 0.01
ATTACHED, ENDING = b"A", b"E"  # All that the stack ever says.


class Attachment:
    """Starts a stack at once if there is none, so that it boots while the caller gets ready."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._child: subprocess.Popen[bytes] | None = None
        self._socket: socket.socket | None = None
        self._start_if_none()

    def _start_if_none(self) -> None:
        if lock := self.home.lock():
            with lock, self.home.log.open("wb") as log:
                # -P keeps a `models` or `worker` in the working directory from shadowing ours. The stack
                # waits for us while its standard input is open, and its own session hides Ctrl-C from it.
                self._child = subprocess.Popen(
                    [sys.executable, "-P", "-m", "producer.stack.process"],
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    pass_fds=[lock.fileno()],
                    start_new_session=True,
                )

    def attach(self, run_id: str | None, variables: Mapping[str, str]) -> None:
        """The keys in `variables` travel over a socket that only this user can open, and stay in memory."""
        greeting = json.dumps({"run": run_id, "variables": dict(variables)}).encode() + b"\n"
        deadline = time.monotonic() + START_SECONDS
        while not self._greet(greeting):
            if self._child and self._child.poll():
                last_words = self.home.log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise UserError(f"The embedded worker did not start: {last_words} (log: {self.home.log})")
            if time.monotonic() > deadline:
                raise UserError(f"The embedded worker does not answer. See its log, {self.home.log}.")
            self._start_if_none()
            time.sleep(POLL_SECONDS)
        if self._child and self._child.stdin:
            self._child.stdin.close()
        self._child = None

    def _greet(self, greeting: bytes) -> bool:
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(START_SECONDS)
        with suppress(OSError):
            connection.connect(str(self.home.control))
            connection.sendall(greeting)
            if connection.recv(1) == ATTACHED:
                self._socket = connection
                return True
        connection.close()
        return False

    @property
    def lost(self) -> bool:
        """Whether the stack has died under us."""
        return self._socket is not None and bool(select.select([self._socket], [], [], 0)[0])

    def close(self) -> None:
        """If nothing else keeps the stack, wait until it is gone."""
        if self._socket is None:
            return
        with self._socket as connection, suppress(OSError):
            connection.settimeout(STOP_SECONDS)
            connection.shutdown(socket.SHUT_WR)
            if connection.recv(1) == ENDING:
                connection.recv(1)
        self._socket = None
