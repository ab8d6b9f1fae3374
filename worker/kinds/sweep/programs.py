"""What grades outside the worker: sympy, and a user's own commands."""

import json
import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from queue import LifoQueue
from threading import BoundedSemaphore

from models.frozen import Json
from proofmill_launcher import python_command
from worker.kinds.sweep.forms import Form

MATH_PROCESSES = 2  # Each holds about 80 MB, and grades some fifty answers a second.
MATH_SECONDS = 5  # For one answer. CPU time, so that a busy machine does not change a grade.
COMMAND_PROCESSES = 8  # A thousand replies may end at once.
COMMAND_SECONDS = 60
# What a grader may see of the environment. A list of what to keep cannot overlook a key.
KEPT_VARIABLES = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "VIRTUAL_ENV", "PYTHONPATH")
VERDICTS = {
    **dict.fromkeys(("1", "true", "right", "correct"), True),
    **dict.fromkeys(("0", "false", "wrong", "incorrect"), False),
}


class GraderFailed(Exception):
    """A grader reached no verdict, which says nothing of the answer."""


def _environment() -> dict[str, str]:
    return {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}


# None is a place whose process has not started. Last in, first out: a second starts only under load.
_math: LifoQueue[subprocess.Popen[str] | None] = LifoQueue()
for _ in range(MATH_PROCESSES):
    _math.put(None)


def _start_math() -> subprocess.Popen[str]:
    """Starts a reader of formulas. It ends with its input, and so with the worker."""
    return subprocess.Popen(
        python_command("worker.kinds.sweep.symbolic"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=_environment(),
        text=True,
        start_new_session=True,
    )


@lru_cache(maxsize=65_536)
def read_mathematics(answer: str) -> Form | None:
    """An answer's form, or None if it makes no sense or takes too long to evaluate."""
    process = _math.get()
    try:
        if process is None or process.poll() is not None:
            process = _start_math()
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            print(json.dumps([answer, MATH_SECONDS]), file=process.stdin, flush=True)
        if line := process.stdout.readline():
            return Form(**fields) if (fields := json.loads(line)) else None
        process.communicate()
        if process.returncode == -signal.SIGPROF:
            return None
        raise GraderFailed(f"the reader of formulas ended with code {process.returncode}")
    finally:
        _math.put(process)


_commands = BoundedSemaphore(COMMAND_PROCESSES)


def last_line(command: Sequence[str], case: Json, name: str) -> str:
    """What the command prints last when it is given the case. Messages call it by `name`."""
    pipe = subprocess.PIPE
    try:
        with (
            _commands,
            subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, env=_environment(), start_new_session=True
            ) as process,
        ):
            try:
                printed = process.communicate(json.dumps(case).encode() + b"\n", COMMAND_SECONDS)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    except subprocess.TimeoutExpired:
        raise GraderFailed(f"the {name} took over {COMMAND_SECONDS} s") from None
    except OSError as error:
        raise GraderFailed(f"the {name} {command[0]} cannot start: {error.strerror}") from None
    said, complaint = (out.decode(errors="replace").strip().rpartition("\n")[2][:200] for out in printed)
    if process.returncode:
        raise GraderFailed(f"the {name} ended with code {process.returncode}: {complaint or 'no message'}")
    return said


def run_command(command: Sequence[str], case: Json) -> bool:
    """A grader's verdict: the last line printed, not the exit code, which a crash would make "wrong"."""
    verdict = last_line(command, case, "grader")
    if verdict.lower() not in VERDICTS:
        raise GraderFailed(f"the grader printed {verdict!r}, not 1 or 0")
    return VERDICTS[verdict.lower()]
