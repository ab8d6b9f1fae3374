"""A sandboxed program that stays running, and answers one request after another."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace

from worker.stop import Stop
from worker.tools.sandbox.bubblewrap import Program
from worker.tools.sandbox.runner import Ended, decoded, prepared, watch

# A sandbox dies with the thread that started it, and this one lasts as long as the process.
_PARENT = ThreadPoolExecutor(1, "sandboxes")


class Resident:
    """The caller holds a slot while it asks. A limit ends the program, and so does `close`."""

    def __init__(self, program: Program, files: Mapping[str, bytes]) -> None:
        """Raises `NoSandbox`."""
        self._limits = program.limits
        self._stack = ExitStack()
        starting = _PARENT.submit(self._stack.enter_context, prepared(program, files))
        self._sandbox, self._scratch = starting.result()
        self.alive = True
        self._send(b"\n")

    def _send(self, request: bytes) -> None:
        with suppress(OSError):  # It has ended or hangs, as watching will show.
            self._sandbox.line.sendall(request)

    def ask(self, request: bytes, end: bytes, seconds: float, stop: Stop) -> Ended:
        """What the program prints up to `end`. If it never gets there, it is no longer `alive`."""
        self._sandbox.line.settimeout(seconds)
        self._send(request)
        limit, streams = watch(
            self._sandbox, self._scratch, replace(self._limits, seconds=seconds), stop, end
        )
        code = None if limit or end in streams[0] else self._sandbox.process.wait()
        if limit or code is not None:
            self.close()
        return Ended(code, decoded(streams[0]), decoded(streams[1]), limit)

    def has_grown(self) -> bool:
        """Whether it holds more than half of its memory."""
        halved = replace(self._limits, memory=self._limits.memory // 2)
        return halved.passed_by(self._sandbox.pid, self._scratch) is not None

    def has_ended(self) -> bool:
        return not self.alive or self._sandbox.process.poll() is not None

    def close(self) -> None:
        self.alive = False
        self._stack.close()
