"""Finds the holes of files and modules, and the commands in them that do not compile."""

from collections.abc import Hashable, Iterator

from worker.stop import Stop
from worker.tools.lean.desk import Modules, Workspace, workspace
from worker.tools.lean.module_names import imported
from worker.tools.lean.reports import Survey, SurveyRequest, Surveys
from worker.tools.lean.running import Failed, Gaps, Lost
from worker.tools.lean.setup import LeanFile
from worker.tools.lean.sources import header
from worker.tools.lean.starting import Rejected

MESSAGE_CHARACTERS = 3_000


def _one(space: Workspace, file: LeanFile, gaps: Gaps, modules: Modules, stop: Stop) -> tuple[Survey, Gaps]:
    try:
        desk = space.desk(file, modules, stop)
        with desk.taken():
            reply = desk.running().survey(desk.lean, desk.source, gaps)
    except Rejected as rejected:
        return Survey(complaint=rejected.verdict.complaint), gaps
    except Lost as lost:
        return Survey(complaint=lost.in_a_file), gaps
    except Failed as failed:
        return Survey(complaint=f"It does not compile.\n{failed}"), gaps
    faults = (each.model_copy(update={"message": each.message[:MESSAGE_CHARACTERS]}) for each in reply.faults)
    return Survey(commands=reply.commands, faults=tuple(faults)), reply.gaps


def _of_project(
    space: Workspace, asked: set[str], modules: Modules, stop: Stop
) -> Iterator[tuple[str, Survey]]:
    """Each module's survey, imports first. What fails in one is cut out of it for those above."""
    build = space.build(modules)
    gaps: dict[str, Gaps] = {}
    unread: set[str] = set()
    for name in filter(asked.union(*map(build.under, asked)).__contains__, build.order):
        under = imported(build.source(name))
        below = [gaps[each] for each in under if each in gaps]
        gaps[name] = Gaps(
            missing=tuple(dict.fromkeys(word for each in below for word in each.missing)),
            blocker=next((each.blocker for each in below if each.blocker), None),
        )
        if lacking := sorted(unread.intersection(under)):
            found = Survey(complaint=f"It imports {lacking[0]}, which does not compile.")
        elif build.may_have_holes(name) if name in asked else not build.is_built(name):
            found, gaps[name] = _one(space, LeanFile(module=name), gaps[name], modules, stop)
        else:
            found = Survey()
        build.cut(name, ((each.start, each.stop) for each in found.faults))
        if found.complaint:
            unread.add(name)
        yield name, found


def survey(request: SurveyRequest, run_id: Hashable, modules: Modules, stop: Stop) -> Surveys:
    """Raises `UserError` if Lean cannot run here. With a `run_id` of None, no Lean is left running."""
    asked = {file.module: path for path, file in request.files.items() if file.module is not None}
    # Cuts change a project's build, so that cannot be the one which the run's trials use.
    is_private = run_id is None or bool(asked)
    space = Workspace(request.setup) if is_private else workspace(run_id, request.setup)
    toolchain, found = space.lean(stop).toolchain, {}
    try:
        lone = [(path, file) for path, file in request.files.items() if file.module is None]
        for path, file in sorted(lone, key=lambda each: header(each[1].source)):
            found[path] = _one(space, file, Gaps(), modules, stop)[0]
        if asked:
            stored = modules()
            paths = {module.name: module.path for module in stored} | asked
            for name, each in _of_project(space, set(asked), lambda: stored, stop):
                if name in asked or each.faults or each.complaint:
                    found[paths[name]] = each
    finally:
        if is_private:
            space.end()
    signature = {"lean_version": toolchain.version, "libraries": toolchain.libraries}
    in_order = dict.fromkeys([*request.files, *found])
    return Surveys(files={path: found[path].model_copy(update=signature) for path in in_order})
