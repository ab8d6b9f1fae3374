"""Starts a program under bubblewrap, held at its first step until the caller lets it go."""

import os
import platform
import shutil
import socket
import struct
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from worker.tools.sandbox.limits import Limits
from worker.tools.sandbox.syscalls import MACHINES, seccomp_filter

SCRATCH = "/tmp"  # The working folder and the only writable one. It lives in memory.
START_SECONDS = 60  # A start takes milliseconds; this only ends a hang.

# Not all of /usr, where containers often keep the project and its .env.
_SYSTEM = ("/usr/lib", "/usr/lib64", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache", "/etc/alternatives")
# The kernel stamps the first line with the sender's process id as we see it. If the worker dies
# before it answers, the program never starts.
_HOLD = 'echo >&0 && read -r _ && exec "$@"'
_CREDENTIALS = struct.Struct("iII")  # struct ucred: pid, uid, gid.


class NoSandbox(Exception):
    """The error of a machine that cannot make a sandbox. Its message names the cause and the cure."""


@dataclass(frozen=True)
class Program:
    command: Sequence[str]  # Starts with an absolute path that is not a link.
    limits: Limits
    readable: Sequence[Path] = ()  # Shown read-only, at the same paths.
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Held:
    process: "subprocess.Popen[bytes]"  # Bubblewrap itself. Killing it ends everything inside.
    pid: int  # Of the program.
    line: socket.socket

    def release(self) -> None:
        self.line.sendall(b"\n")
        self.line.close()


def _bwrap() -> str:
    if sys.platform != "linux" or platform.machine() not in MACHINES:
        raise NoSandbox("The sandbox needs Linux on x86-64 or arm64. Run a worker there, or in a container.")
    if found := shutil.which("bwrap"):
        return found
    raise NoSandbox("The sandbox needs bubblewrap. Install it, for example with `apt install bubblewrap`.")


def _options(program: Program) -> Iterator[str]:
    executable = program.command[0]
    yield from ("--unshare-all", "--unshare-user", "--uid", "65534", "--gid", "65534", "--cap-drop", "ALL")
    yield from ("--die-with-parent", "--new-session", "--hostname", "sandbox")
    yield from ("--size", str(program.limits.disk), "--tmpfs", SCRATCH, "--chdir", SCRATCH)
    for path in (*_SYSTEM, *map(str, program.readable), "/bin/sh", executable):
        yield from ("--ro-bind-try", path, path)
    # Programs find their libraries through this link. A real /proc would show more, and Docker forbids it.
    yield from ("--symlink", executable, "/proc/self/exe", "--symlink", "self", "/proc/2")
    # No real device either, since a worker that is root could change its mode. Lean only wants a seed.
    yield from ("--symlink", executable, "/dev/urandom", "--symlink", f"{SCRATCH}/.null", "/dev/null")
    yield from ("--remount-ro", "/")
    for name, value in program.variables.items():
        yield from ("--setenv", name, value)


def _spawn(bwrap: str, program: Program, line: socket.socket) -> "subprocess.Popen[bytes]":
    # A pipe needs no writable folder, and the few hundred bytes of the filter fit its buffer.
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as rules:
        with os.fdopen(writing, "wb") as pipe:
            pipe.write(seccomp_filter(platform.machine()))
        options = ["--seccomp", str(rules.fileno()), *_options(program)]
        return subprocess.Popen(
            [bwrap, *options, "/bin/sh", "-c", _HOLD, "sh", *program.command],
            env={},
            stdin=line.fileno(),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[rules.fileno()],
            start_new_session=True,
        )


def _sender(line: socket.socket) -> int | None:
    line.settimeout(START_SECONDS)
    with suppress(TimeoutError):
        greeting, stamps, _, _ = line.recvmsg(1, socket.CMSG_SPACE(_CREDENTIALS.size))
        if greeting and stamps:
            return int(_CREDENTIALS.unpack(stamps[0][2])[0])
    return None


@contextmanager
def held(program: Program) -> Iterator[Held]:
    """A sandbox with the program held in it. Nothing of it outlives the block, or the thread in it."""
    bwrap = _bwrap()
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        with _spawn(bwrap, program, theirs) as process:
            try:
                theirs.close()
                if pid := _sender(ours):
                    yield Held(process, pid, ours)
                    return
            finally:
                process.kill()
            complaint = process.communicate()[1].decode(errors="replace").strip()
    raise NoSandbox(
        f"bubblewrap cannot make a sandbox here ({complaint}). Use version 0.7 or later and allow "
        "unprivileged user namespaces; in Docker, set seccomp and apparmor to unconfined."
    )
