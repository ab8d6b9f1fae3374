"""The gate as a worker's tool: a `Submission` in, a `Verdict` out."""

from functools import cache
from pathlib import Path

from models.errors import UserError
from models.frozen import Json
from worker.lean.gate import check, ready
from worker.lean.verdict import Fault, Submission, Verdict
from worker.providers.base import Stop
from worker.tools import Tool


@cache
def _missing() -> str | None:
    try:
        ready(None)
    except UserError as error:
        return str(error)
    return None


def _run(arguments: Json, stop: Stop) -> Json:
    submission = Submission.model_validate(arguments)
    if submission.project and not Path(submission.project).is_dir():
        # The run names a folder on the producer's machine. This worker has its own.
        submission = submission.model_copy(update={"project": None})
    try:
        return check(submission, stop).stored()
    except UserError as error:
        return Verdict(accepted=False, fault=Fault.SETUP, reason=str(error)).stored()


TOOL = Tool(_missing, _run)
