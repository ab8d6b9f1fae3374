"""Runs one program in a sandbox to its end, or to the first limit that it passes."""

import os
import selectors
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial

from worker.stop import Stop
from worker.tools.sandbox.bubblewrap import SCRATCH, Held, NoSandbox, Program, held
from worker.tools.sandbox.cores import CORES
from worker.tools.sandbox.limits import GB, MB, LimitKind, Limits
from worker.tools.sandbox.slots import Slots

LOOK_SECONDS = 0.05  # How often a running program is measured.
CHUNK_BYTES = 65_536  # A pipe's whole buffer.

SLOTS = Slots(CORES)


@dataclass(frozen=True)
class Ended:
    exit_code: int | None = None  # None when a limit ended it.
    stdout: str = ""
    stderr: str = ""
    limit: LimitKind | None = None
    # Of the files that were asked for, those that the program wrote, if it succeeded.
    products: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def product(self) -> bytes | None:
        """The first of them."""
        return next(iter(self.products.values()), None)


def watch(
    sandbox: Held, scratch: int, limits: Limits, stop: Stop, end: bytes | None = None
) -> tuple[LimitKind | None, list[bytearray]]:
    """Returns once the program has ended, must be ended or has printed `end`, with its two streams so far."""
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
            if end and end in streams[0][-CHUNK_BYTES - len(end) :]:
                break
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


def decoded(stream: bytearray) -> str:
    """PostgreSQL cannot store a NUL in text."""
    return stream.decode(errors="replace").replace("\0", "\ufffd")


@contextmanager
def prepared(program: Program, files: Mapping[str, bytes]) -> Iterator[tuple[Held, int]]:
    """A held program under its limits, and a descriptor of its working folder, which has the files."""
    with held(program) as sandbox, ExitStack() as stack:
        # This descriptor keeps the folder readable after the sandbox has gone.
        scratch = os.open(f"/proc/{sandbox.pid}/root{SCRATCH}", os.O_DIRECTORY)
        stack.callback(os.close, scratch)
        for name, content in files.items():
            with open(name, "wb", opener=partial(os.open, mode=0o600, dir_fd=scratch)) as file:
                file.write(content)
        program.limits.impose(sandbox.pid)
        yield sandbox, scratch


def run(program: Program, files: Mapping[str, bytes], stop: Stop, *products: str) -> Ended:
    """Runs a program. `files` and `products` are names in its working folder. Raises `NoSandbox`."""
    with SLOTS.taken(stop) as slot:
        if slot is None:
            return Ended(limit=LimitKind.STOPPED)
        with prepared(program, files) as (sandbox, scratch):
            sandbox.release()
            limit, (stdout, stderr) = watch(sandbox, scratch, program.limits, stop)
            code = None if limit else sandbox.process.wait()
            found = ((name, _collect(scratch, name)) for name in products if code == 0)
            written = {name: content for name, content in found if content is not None}
            return Ended(code, decoded(stdout), decoded(stderr), limit, written)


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
