"""The gates and the workbench as one tool of a worker. The request's `task` says which is meant."""

from functools import cache
from pathlib import Path

from models.errors import UserError
from models.frozen import Json
from worker.stop import Stop
from worker.tools import Tool
from worker.tools.lean.file_gate import check_file
from worker.tools.lean.gate import check, check_drafted
from worker.tools.lean.reports import SurveyRequest, Trials
from worker.tools.lean.toolchain import find_toolchain, lean_on_path, own_project
from worker.tools.lean.verdict import DraftedStatement, FilledFile, GateRequest, LeanFault, LeanVerdict
from worker.tools.lean.workbench import survey, try_all
from worker.tools.sandbox import runner


@cache
def _missing() -> str | None:
    """Why Lean cannot run here. With no project, elan's shim is not asked: it would fetch a toolchain."""
    try:
        lean_on_path()
        if project := own_project():
            find_toolchain(project)
    except UserError as error:
        return str(error)
    return runner.missing()


def _run(arguments: Json, stop: Stop) -> Json:
    if (project := arguments.get("project")) and not Path(project).is_dir():
        # The run names a folder on the producer's machine. This worker has its own.
        arguments = arguments | {"project": None}
    match arguments.get("task"):
        case "survey":
            return survey(SurveyRequest.model_validate(arguments), stop).stored()
        case "trials":
            return try_all(Trials.model_validate(arguments), stop).stored()
        case "filled":
            return check_file(FilledFile.model_validate(arguments), stop).stored()
    try:
        if arguments.get("task") == "drafted":
            return check_drafted(DraftedStatement.model_validate(arguments), stop).stored()
        return check(GateRequest.model_validate(arguments), stop).stored()
    except UserError as error:
        return LeanVerdict(accepted=False, fault=LeanFault.SETUP, reason=str(error)).stored()


TOOL = Tool(_missing, _run)
