"""Runs a reader in a subprocess, within limits of memory and time.

The libraries that read PDF and Parquet are compiled code. When memory runs out they abort their process,
and a small file can ask for any amount.
"""

import pickle
import resource
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from models.errors import UserError
from proofmill_launcher import python_command

MAX_MEMORY = 2_000_000_000  # Bytes of address space: ten times the largest data set that a sweep takes.
MAX_SECONDS = 60  # For one page or batch of rows. CPU time, so that a busy machine refuses no file.

T = TypeVar("T")

# Kept for the next file, since a library has up to a thousand. Each ends with its input, and so with us.
_idle: list[subprocess.Popen[bytes]] = []


class ReaderDied(Exception):
    """The reader crashed or passed a limit. The message names the limits."""


def _memory() -> int:
    inherited, _ = resource.getrlimit(resource.RLIMIT_AS)
    return MAX_MEMORY if inherited == resource.RLIM_INFINITY else min(MAX_MEMORY, inherited)


def _process() -> subprocess.Popen[bytes]:
    with suppress(IndexError):  # Another thread may take the last.
        if (process := _idle.pop()).poll() is None:
            return process
    command = python_command(__name__, str(_memory()), str(MAX_SECONDS))
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def in_subprocess(reader: Callable[..., Iterator[T]], *arguments: Any) -> Iterator[T]:
    """What `reader(*arguments)` yields, which is never None. Raises its `UserError`, or `ReaderDied`."""
    process, finished = _process(), False
    assert process.stdin and process.stdout
    try:
        pickle.dump((reader, arguments), process.stdin)
        process.stdin.flush()
        while (item := pickle.load(process.stdout)) is not None:
            if isinstance(item, UserError):
                raise item
            yield item
        finished = True
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        raise ReaderDied(f"{_memory() // 10**6:,} MB of memory and {MAX_SECONDS} s") from None
    finally:
        if finished:
            _idle.append(process)
        else:
            process.kill()
            process.communicate()


def _send(item: object) -> None:
    sys.stdout.buffer.write(pickle.dumps(item))
    sys.stdout.buffer.flush()


def _serve(memory: int, seconds: float) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # macOS may refuse this limit.
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    while True:
        try:
            reader, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds)  # Its signal ends the process.
            for item in reader(*arguments):
                _send(item)
                signal.setitimer(signal.ITIMER_PROF, seconds)
        except UserError as error:
            _send(error)
        except ImportError as error:
            _send(UserError(f"A library cannot be loaded ({error}). Install proofmill again."))
        del arguments  # It may hold a whole file.
        _send(None)


if __name__ == "__main__":
    _serve(int(sys.argv[1]), float(sys.argv[2]))
