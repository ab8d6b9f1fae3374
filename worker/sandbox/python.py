"""The tool that runs a model's Python program: a certificate or an experiment."""

import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from models.frozen import Frozen, Json
from worker.providers.base import Stop
from worker.sandbox.bubblewrap import Program
from worker.sandbox.limits import GB, MB, Limit, Limits
from worker.sandbox.runner import missing, run
from worker.tools import Tool

LIBRARIES = ("sympy", "mpmath", "numpy")
# Ample for an exact check of one example. The output goes into prompts, so it is kept short.
LIMITS = Limits(seconds=60, memory=GB, address_space=2 * GB, disk=64 * MB, output=64_000)
SOURCE = "program.py"


class Execution(Frozen):
    ran: bool
    reason: str | None = None  # Why it did not run.
    exit_code: int | None = None
    stdout: str = ""
    stderr: str = ""
    limit: Limit | None = None


@cache
def _interpreter() -> tuple[Path, list[Path]]:
    """The interpreter behind any virtual environment, and the folders that hold the libraries."""
    origins = [spec.origin for name in LIBRARIES if (spec := find_spec(name)) and spec.origin]
    return Path(sys.executable).resolve(), sorted({Path(origin).resolve().parents[1] for origin in origins})


def execute(code: str, stop: Stop, limits: Limits = LIMITS) -> Execution:
    if reason := missing():
        return Execution(ran=False, reason=reason)
    python, packages = _interpreter()
    home = Path(sys.base_prefix).resolve()
    program = Program(
        # Unbuffered, so that what it printed before a limit is kept.
        [str(python), "-u", "-B", "-X", "utf8", SOURCE],
        limits,
        # Never a whole prefix: a virtual environment's may be the project folder, with its .env.
        readable=[home / "lib", home / sys.platlibdir, *packages],
        variables={
            "PYTHONHOME": str(home),
            "PYTHONPATH": ":".join(map(str, packages)),
            "PYTHONHASHSEED": "0",
            "OPENBLAS_NUM_THREADS": "1",
        },
    )
    ended = run(program, {SOURCE: code.encode(errors="replace")}, stop)
    return Execution(
        ran=True, exit_code=ended.exit_code, stdout=ended.stdout, stderr=ended.stderr, limit=ended.limit
    )


def _run(arguments: Json, stop: Stop) -> Json:
    return execute(arguments["code"], stop).stored()


TOOL = Tool(missing, _run, optional=True)
