"""Reads the user's Lean files and options, and finds their faults before anything is spent."""

import re
import shlex
from pathlib import Path

from models.errors import UserError
from models.textfile import read_text
from producer.inputs.lake import MAX_SOURCE_BYTES
from worker.proof.state.formalizer_records import LeanParams
from worker.stop import Stop
from worker.tools.lean.gate import check
from worker.tools.lean.setup import LeanLimits
from worker.tools.lean.sources import code_of
from worker.tools.lean.starting import DEFAULT_LIMITS
from worker.tools.lean.toolchain import find_toolchain, is_project, own_project
from worker.tools.lean.verdict import TRIVIAL_CHALLENGE, GateRequest

NO_GOAL = "has no `def Goal"  # In the checker's reason.

_GOAL = re.compile(r"\b(?:def|abbrev)\s+(?:_root_\.)?«?Goal(?![\w'])(?!\.\w)")


def project_folder(given: Path | None, *, local: bool = True) -> str | None:
    """The project that is named, or this machine's own. Unless `local`, only workers need have it."""
    folder = given.expanduser().resolve() if given else own_project()
    if folder and local and not is_project(folder):
        raise UserError(f"{folder} is not a Lake project. Name the folder that holds the lakefile.")
    return str(folder) if folder else None


def lean_limits(seconds: int | None, gigabytes: int | None) -> LeanLimits:
    return LeanLimits(
        seconds=seconds or DEFAULT_LIMITS.seconds, gigabytes=gigabytes or DEFAULT_LIMITS.gigabytes
    )


def project_of(file: Path, given: Path | None) -> str | None:
    """The project for a file that may lie in one. A lakefile is code, so it is never run unasked."""
    project = project_folder(given)
    around = next((folder for folder in file.resolve().parents if is_project(folder)), None)
    if around and not given and str(around) != project:
        raise UserError(
            f"{file} lies in the Lake project {around}. Its lakefile is code, and would run outside the "
            f"sandbox. If you trust it, add --lean-project {shlex.quote(str(around))}"
        )
    return project


def defines_goal(challenge: str, project: str | None) -> bool:
    """Whether a file is a challenge with `def Goal` in the root namespace, and not an ordinary one."""
    code = code_of(challenge)
    if not _GOAL.search(code):
        return False
    if "namespace" not in code:
        return True
    return NO_GOAL not in (check(GateRequest(challenge=challenge, project=project), Stop()).reason or "")


def lean_params(
    statement: Path | None, project: Path | None, limits: LeanLimits, *, local: bool
) -> LeanParams:
    """A search's Lean settings. With `local`, this machine will run the gate, so it is tried here first."""
    params = LeanParams(
        statement=read_text(statement, "Lean statement", MAX_SOURCE_BYTES) if statement else None,
        project=project_folder(project, local=local),
        limits=limits,
    )
    if local:
        if params.project:
            find_toolchain(Path(params.project)).require_some_build()
        trial = GateRequest(
            challenge=params.statement or TRIVIAL_CHALLENGE, project=params.project, limits=limits
        )
        if not (verdict := check(trial, Stop())).accepted:
            cure = f"Fix the Lean statement {statement}" if statement else "Reinstall Lean"
            raise UserError(f"{cure}: {verdict.complaint}")
    return params
