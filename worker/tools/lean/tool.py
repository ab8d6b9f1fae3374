"""The gate as a worker's tool: a `Submission` in, a `LeanVerdict` out."""

from functools import cache
from pathlib import Path

from models.errors import UserError
from models.frozen import Json
from worker.stop import Stop
from worker.tools import Tool
from worker.tools.lean.gate import check
from worker.tools.lean.toolchain import find_toolchain, lean_on_path, own_project
from worker.tools.lean.verdict import LeanFault, LeanVerdict, Submission
from worker.tools.sandbox import runner


@cache
def _missing() -> str | None:
    """Without a project, elan's shim is left unasked: it would fetch a toolchain that no run may need."""
    try:
        lean_on_path()
        if project := own_project():
            find_toolchain(project)
    except UserError as error:
        return str(error)
    return runner.missing()


def _run(arguments: Json, stop: Stop) -> Json:
    submission = Submission.model_validate(arguments)
    if submission.project and not Path(submission.project).is_dir():
        # The run names a folder on the producer's machine. This worker has its own.
        submission = submission.model_copy(update={"project": None})
    try:
        return check(submission, stop).stored()
    except UserError as error:
        return LeanVerdict(accepted=False, fault=LeanFault.SETUP, reason=str(error)).stored()


TOOL = Tool(_missing, _run)
