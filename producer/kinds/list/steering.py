"""What `resume` can change in a list."""

from dataclasses import replace
from typing import Any

from models.errors import UserError
from models.store.runs import RunState
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.inputs.references import read_references
from producer.kinds.contract import Revision, hooks_of
from producer.kinds.list.drafting import list_spec
from worker.kinds.list.planner import ListParams

_FOR_ONE_PROBLEM = {"close", "reopen", "approve"}


def revise(context: Context, run: StoredRun, given: dict[str, Any]) -> Revision:
    """The list as resumed. A search's options go to each problem that has no proof or disproof yet."""
    given, members = dict(given), run.members()
    for name in sorted(given.keys() & _FOR_ONE_PROBLEM):
        raise UserError(f"--{name} is for one problem. Name it, as in {members[0].id}.")
    budget_each = given.pop("budget_each", ListParams.model_validate(run.spec.params).budget_each)
    if "references" in given:  # Read once for all.
        given["references"] = read_references(given["references"])
    revisions = {}
    for member in members if given else ():
        hooks = hooks_of(member.kind)
        if hooks.revise and member.state is not RunState.CANCELLED and not hooks.settled(member):
            try:
                revisions[member.id] = hooks.revise(context, member, given)
            except UserError as error:
                raise UserError(f"{member.title}: {error}") from None
    spec = list_spec([each.spec for each in revisions.values()] or [run.spec], budget_each)
    items = {source: held for each in revisions.values() for source, held in (each.items or {}).items()}
    warnings = dict.fromkeys(warning for each in revisions.values() for warning in each.warnings)
    theirs = {name: replace(each, items=None) for name, each in revisions.items()}
    return Revision(spec, items, members=theirs, warnings=tuple(warnings))
