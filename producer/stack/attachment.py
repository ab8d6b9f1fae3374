"""A producer's hold on the stack: an open socket, which even `kill -9` closes."""

import atexit
import json
import select
import socket
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress

from models.errors import UserError
from producer.stack.broker import last_words
from producer.stack.home import Home
from proofmill_launcher import python_command

START_SECONDS = 120  # Far more than a start takes, even with no compiled bytecode on a busy machine.
STOP_SECONDS = 5
POLL_SECONDS = 0.01
ATTACHED, ENDING = b"A", b"E"  # All that the stack ever says.


class _Child:
    """A stack's process. It loads its code, and touches nothing of the user's until it is given the lock."""

    def __init__(self) -> None:
        # The stack waits for us while this is open.
        self.leash, theirs = socket.socketpair()
        with theirs:
            # Its own session hides Ctrl-C from it.
            self.process = subprocess.Popen(
                python_command("producer.stack.process"),
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )


class Attachment:
    """A hold on the stack. If none runs, one starts loading at once, to be ready when the caller is."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._spare = None if home.control.exists() else _Child()
        self._starting: _Child | None = None
        self._socket: socket.socket | None = None
        atexit.register(self._dismiss_spare)

    def _dismiss_spare(self) -> None:
        if spare := self._spare:
            self._spare = None
            spare.process.kill()
            spare.process.wait()

    def start_if_none(self) -> None:
        if lock := self.home.lock():
            with lock, self.home.open_log() as log:
                self._starting, self._spare = self._spare or _Child(), None
                self.home.pid_file.write_text(f"{self._starting.process.pid}\n")
                with suppress(BrokenPipeError):  # It has died, which `attach` reports.
                    socket.send_fds(self._starting.leash, [b"\0"], [lock.fileno(), log.fileno()])

    def attach(self, run_id: str | None, variables: Mapping[str, str]) -> None:
        """Attaches. The keys in `variables` go over a socket of this user's alone, and stay in memory."""
        greeting = json.dumps({"run": run_id, "variables": dict(variables)}).encode() + b"\n"
        deadline = time.monotonic() + START_SECONDS
        while not self._greet(greeting):
            if self._starting and self._starting.process.poll():
                cause = last_words(self.home.log)
                raise UserError(f"The embedded worker did not start: {cause} (log: {self.home.log})")
            if time.monotonic() > deadline:
                raise UserError(
                    "The embedded worker does not answer. After an upgrade, the old one first finishes its "
                    f"calls in flight; otherwise see its log, {self.home.log}."
                )
            self.start_if_none()
            time.sleep(POLL_SECONDS)
        if self._starting:
            self._starting.leash.close()
        self._starting = None
        self._dismiss_spare()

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

    def announce_work(self) -> None:
        """Tells the stack that jobs are waiting, which it would otherwise find a moment later."""
        if self._socket:
            with suppress(OSError):  # It has died, which `lost` reports.
                self._socket.sendall(b"\n")

    @property
    def lost(self) -> bool:
        """Whether the stack has died under us."""
        return self._socket is not None and bool(select.select([self._socket], [], [], 0)[0])

    def close(self) -> None:
        """Lets go. If nothing else keeps the stack, waits until it is gone."""
        if self._socket is None:
            return
        with self._socket as connection, suppress(OSError):
            connection.settimeout(STOP_SECONDS)
            connection.shutdown(socket.SHUT_WR)
            if connection.recv(1) == ENDING:
                connection.recv(1)
        self._socket = None
