"""The gates and the workbench as one tool of a worker. The request's `task` says which is meant."""

from collections.abc import Hashable
from functools import cache

from models.errors import UserError
from models.frozen import Json
from models.store.stored_run import StoredRun
from worker.stop import Stop
from worker.tools import Errand
from worker.tools.errands import Means
from worker.tools.lean.desk import Modules
from worker.tools.lean.file_gate import check_file
from worker.tools.lean.gate import check, check_drafted
from worker.tools.lean.lookup import look_up
from worker.tools.lean.reports import Lookup, SurveyRequest, Trials
from worker.tools.lean.setup import MODULES, Module
from worker.tools.lean.surveys import survey
from worker.tools.lean.toolchain import find_toolchain, lean_on_path, own_project
from worker.tools.lean.trials import try_all
from worker.tools.lean.verdict import DraftedStatement, FilledFile, GateRequest, LeanFault, LeanVerdict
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


def serve(arguments: Json, run_id: Hashable, modules: Modules, stop: Stop) -> Json:
    """The answer to any request. `modules` gives those that the run stores, and is called only if need be."""
    match arguments.get("task"):
        case "survey":
            return survey(SurveyRequest.model_validate(arguments), run_id, modules, stop).stored()
        case "trials":
            return try_all(Trials.model_validate(arguments), run_id, modules, stop).stored()
        case "lookup":
            return look_up(Lookup.model_validate(arguments), run_id, modules, stop).stored()
        case "filled":
            return check_file(FilledFile.model_validate(arguments), stop).stored()
    try:
        if arguments.get("task") == "drafted":
            return check_drafted(DraftedStatement.model_validate(arguments), stop).stored()
        return check(GateRequest.model_validate(arguments), stop).stored()
    except UserError as error:
        return LeanVerdict(accepted=False, fault=LeanFault.SETUP, reason=str(error)).stored()


def _run(arguments: Json, means: Means) -> Json:
    def modules() -> list[Module]:
        items = StoredRun.load(means.database, means.job.run_id).items(MODULES)
        return [Module.model_validate(item) for item in items]

    return serve(arguments, means.job.run_id, modules, means.stop)


TOOL = Errand(_missing, _run)
