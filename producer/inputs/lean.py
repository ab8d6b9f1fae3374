"""Reads the user's Lean files and options, and finds their faults before anything is spent."""

import re
import shlex
from pathlib import Path

from models.errors import UserError
from models.textfile import read_text
from worker.planning.templates import load_prompts
from worker.proof.lean.records import ProverParams
from worker.proof.roles.formalizer import without_comments
from worker.proof.state.formalizer_records import LeanParams
from worker.stop import Stop
from worker.tools.lean.gate import check
from worker.tools.lean.toolchain import is_project, own_project
from worker.tools.lean.verdict import TRIVIAL_CHALLENGE, GateRequest

MAX_SOURCE_BYTES = 5_000_000  # Several times the longest file in Mathlib.
NO_GOAL = "has no `def Goal"  # In the checker's reason.

_GOAL = re.compile(r"\b(?:def|abbrev)\s+(?:_root_\.)?«?Goal(?![\w'])(?!\.\w)")


def project_folder(given: Path | None) -> str | None:
    folder = given.expanduser().resolve() if given else own_project()
    return str(folder) if folder else None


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
    code = without_comments(challenge)
    if not _GOAL.search(code):
        return False
    if "namespace" not in code:
        return True
    return NO_GOAL not in (check(GateRequest(challenge=challenge, project=project), Stop()).reason or "")


def _has_own_proof_prompt(prompts: Path | None) -> bool:
    """Whether the user changed a prompt that the prover does not read, and so would pass over."""
    own, shipped = load_prompts(prompts), load_prompts()
    return any(own[name] != shipped[name] for name in ("lean_proof", "lean_setup"))


def lean_params(
    statement: Path | None, project: Path | None, *, local: bool, prompts: Path | None = None
) -> LeanParams:
    """A search's Lean settings. With `local`, this machine will run the gate, so it is tried here first."""
    params = LeanParams(
        statement=read_text(statement, "Lean statement", MAX_SOURCE_BYTES) if statement else None,
        project=project_folder(project),
        prover=None if _has_own_proof_prompt(prompts) else ProverParams(),
    )
    if local:
        trial = GateRequest(challenge=params.statement or TRIVIAL_CHALLENGE, project=params.project)
        if not (verdict := check(trial, Stop())).accepted:
            cure = f"Fix the Lean statement {statement}" if statement else "Reinstall Lean"
            raise UserError(f"{cure}: {verdict.complaint}")
    return params
