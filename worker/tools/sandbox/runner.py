"""Runs one program in a sandbox to its end, or to the first limit that it passes."""

import os
import selectors
import stat
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial

from worker.stop import Stop
from worker.tools.sandbox.bubblewrap import SCRATCH, Held, NoSandbox, Program, held
from worker.tools.sandbox.cores import CORES
from worker.tools.sandbox.limits import GB, MB, LimitKind, Limits

LOOK_SECONDS = 0.05  # How often a running program is measured.
CHUNK_BYTES = 65_536  # A pipe's whole buffer.

# A worker has hundreds of threads. With more programs than cores, honest ones would run out of time.
_SLOTS = threading.BoundedSemaphore(CORES)


@dataclass(frozen=True)
class Ended:
    exit_code: int | None = None  # None when a limit ended it.
    stdout: str = ""
    stderr: str = ""
    limit: LimitKind | None = None
    product: bytes | None = None  # The file that was asked for, if the program succeeded and wrote it.


def _watch(
    sandbox: Held, scratch: int, limits: Limits, stop: Stop
) -> tuple[LimitKind | None, list[bytearray]]:
    """Returns once the program has ended or must be ended, with its two streams so far."""
    deadline = time.monotonic() + limits.seconds
    streams = [bytearray(), bytearray()]
    with selectors.DefaultSelector() as pipes:
        for pipe, stream in zip((sandbox.process.stdout, sandbox.process.stderr), streams, strict=True):
            assert pipe is not None
            pipes.register(pipe, selectors.EVENT_READ, stream)
        # Bubblewrap holds both pipes open until it exits, whatever the program does with its own ends.
        while pipes.get_map():
            for key, _ in pipes.select(LOOK_SECONDS):
                room = limits.output - sum(map(len, streams))
                chunk = os.read(key.fd, CHUNK_BYTES)
                key.data.extend(chunk[:room])
                if len(chunk) > room:
                    return LimitKind.OUTPUT, streams
                if not chunk:
                    pipes.unregister(key.fd)
            if stop.event.is_set():
                return LimitKind.STOPPED, streams
            if time.monotonic() > deadline:
                return LimitKind.TIME, streams
            if limit := limits.passed_by(sandbox.pid, scratch):
                return limit, streams
    return None, streams


def _collect(scratch: int, name: str) -> bytes | None:
    """The content of a plain file, and of nothing else: a link would be followed on our side of the wall."""
    with suppress(FileNotFoundError, PermissionError):
        if stat.S_ISREG(os.lstat(name, dir_fd=scratch).st_mode):
            with open(name, "rb", opener=partial(os.open, dir_fd=scratch)) as file:
                return file.read()
    return None


def run(program: Program, files: Mapping[str, bytes], stop: Stop, product: str | None = None) -> Ended:
    """Runs a program. `files` and `product` are names in its working folder. Raises `NoSandbox`."""
    while not _SLOTS.acquire(timeout=LOOK_SECONDS):
        if stop.event.is_set():
            return Ended(limit=LimitKind.STOPPED)
    with ExitStack() as stack:
        stack.callback(_SLOTS.release)
        sandbox = stack.enter_context(held(program))
        # This descriptor keeps the folder readable after the sandbox has gone.
        scratch = os.open(f"/proc/{sandbox.pid}/root{SCRATCH}", os.O_DIRECTORY)
        stack.callback(os.close, scratch)
        for name, content in files.items():
            with open(name, "wb", opener=partial(os.open, mode=0o600, dir_fd=scratch)) as file:
                file.write(content)
        program.limits.impose(sandbox.pid)
        sandbox.release()
        limit, streams = _watch(sandbox, scratch, program.limits, stop)
        code = None if limit else sandbox.process.wait()
        # PostgreSQL cannot store a NUL in text.
        stdout, stderr = (stream.decode(errors="replace").replace("\0", "\ufffd") for stream in streams)
        written = _collect(scratch, product) if product and code == 0 else None
        return Ended(code, stdout, stderr, limit, written)


@cache
def missing() -> str | None:
    """Why this machine has no sandbox, or None if it has one."""
    limits = Limits(seconds=60, memory=GB, address_space=GB, disk=MB, output=MB)
    try:
        ended = run(Program(["/bin/sh", "-c", ":"], limits), {}, Stop())
    except NoSandbox as error:
        return str(error)
    except OSError as error:
        return f"The sandbox cannot be supervised here ({error}). Run a worker on another Linux machine."
    return None if ended.exit_code == 0 else f"The sandbox cannot start a program: {ended.stderr.strip()}"
