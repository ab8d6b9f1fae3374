"""Reads the user's Lean files and options, and finds their faults before anything is spent."""

from pathlib import Path

from models.errors import UserError
from models.textfile import read_text
from worker.proof.state.formalizer_records import LeanParams
from worker.stop import Stop
from worker.tools.lean.gate import check
from worker.tools.lean.toolchain import own_project
from worker.tools.lean.verdict import TRIVIAL_CHALLENGE, Submission

MAX_SOURCE_BYTES = 5_000_000  # Several times the longest file in Mathlib.


def project_folder(given: Path | None) -> str | None:
    folder = given.expanduser().resolve() if given else own_project()
    return str(folder) if folder else None


def lean_params(statement: Path | None, project: Path | None, *, local: bool) -> LeanParams:
    """`local` says that this machine's worker will run the gate, so that it can be tried here."""
    params = LeanParams(
        statement=read_text(statement, "Lean statement", MAX_SOURCE_BYTES) if statement else None,
        project=project_folder(project),
    )
    if local:
        trial = Submission(challenge=params.statement or TRIVIAL_CHALLENGE, project=params.project)
        if not (verdict := check(trial, Stop())).accepted:
            cure = f"Mend the Lean statement {statement}" if statement else "Reinstall Lean"
            raise UserError(f"{cure}: {verdict.complaint}")
    return params
