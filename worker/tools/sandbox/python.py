"""The tool that runs a model's Python program: a certificate, a computation or an experiment."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from models.frozen import Frozen, Json
from worker.stop import Stop
from worker.tools import Tool
from worker.tools.sandbox import runner
from worker.tools.sandbox.bubblewrap import Program
from worker.tools.sandbox.libraries import ALWAYS, OPTIONAL, SECONDS
from worker.tools.sandbox.limits import GB, MB, LimitKind, Limits

# Ample for an exact check of one example. The output goes into prompts, so it is kept short.
LIMITS = Limits(seconds=SECONDS, memory=GB, address_space=2 * GB, disk=64 * MB, output=64_000)
# For a certificate that met one of those, when the user asks for it to be run again.
WIDE_LIMITS = Limits(seconds=600, memory=4 * GB, address_space=8 * GB, disk=512 * MB, output=16 * MB)
SOURCE = "program.py"


class ProgramResult(Frozen):
    ran: bool
    reason: str | None = None  # Why it did not run.
    exit_code: int | None = None
    stdout: str = ""
    stderr: str = ""
    limit: LimitKind | None = None


def interpret(
    code: str,
    stop: Stop,
    limits: Limits,
    *,
    arguments: Sequence[str] = (),
    beside: Mapping[str, str] | None = None,
    product: str | None = None,
) -> runner.Ended:
    """Runs the interpreter behind any virtual environment, with the folders that hold the libraries.

    `beside` has more files for the program's folder, and `product` names one that it is to leave there.
    """
    origins = [spec.origin for name in (*ALWAYS, *OPTIONAL) if (spec := find_spec(name)) and spec.origin]
    packages = sorted({Path(origin).resolve().parents[1] for origin in origins})
    home = Path(sys.base_prefix).resolve()
    program = Program(
        # Unbuffered, so that what it printed before a limit is kept.
        [str(Path(sys.executable).resolve()), "-u", "-B", "-X", "utf8", SOURCE, *arguments],
        limits,
        # Never a whole prefix: a virtual environment's may be the project folder, with its .env.
        readable=[home / "lib", home / sys.platlibdir, *packages],
        variables={
            "PYTHONHOME": str(home),
            "LD_LIBRARY_PATH": str(home / "lib"),
            "PYTHONPATH": ":".join(map(str, packages)),
            "PYTHONHASHSEED": "0",
            "OPENBLAS_NUM_THREADS": "1",
        },
    )
    files = {name: text.encode(errors="replace") for name, text in {**(beside or {}), SOURCE: code}.items()}
    return runner.run(program, files, stop, *filter(None, [product]))


@cache
def missing() -> str | None:
    """Why Python cannot run in the sandbox, if so. Unnoticed, that would make each certificate look wrong."""
    if reason := runner.missing():
        return reason
    probe = f"import importlib.util as i; assert all(map(i.find_spec, {tuple(ALWAYS)}))"
    ended = interpret(probe, Stop(), LIMITS)
    if ended.exit_code == 0:
        return None
    return f"This Python does not work in the sandbox ({ended.stderr.strip()}). Reinstall with `uv tool`."


def execute(code: str, stop: Stop, limits: Limits = LIMITS) -> ProgramResult:
    if reason := missing():
        return ProgramResult(ran=False, reason=reason)
    ended = interpret(code, stop, limits)
    return ProgramResult(
        ran=True, exit_code=ended.exit_code, stdout=ended.stdout, stderr=ended.stderr, limit=ended.limit
    )


@cache
def survey() -> ProgramResult:
    """Prints the libraries that work in the sandbox, one to a line. Each optional one is tried there."""
    if reason := missing():
        return ProgramResult(ran=False, reason=reason)
    installed = filter(find_spec, OPTIONAL)
    working = (name for name in installed if execute(f"import {name}", Stop()).exit_code == 0)
    return ProgramResult(ran=True, exit_code=0, stdout="\n".join((*ALWAYS, *working)))


def _run(arguments: Json, stop: Stop) -> Json:
    if arguments.get("survey"):
        return survey().stored()
    limits = replace(LIMITS, seconds=arguments.get("seconds", LIMITS.seconds))
    if arguments.get("wide"):
        limits = replace(WIDE_LIMITS, seconds=max(WIDE_LIMITS.seconds, 2 * limits.seconds))
    run = execute(arguments["code"], stop, limits)
    return run.stored() | {"stdout": run.stdout[-LIMITS.output :], "stderr": run.stderr[-LIMITS.output :]}


TOOL = Tool(missing, _run, optional=True)
