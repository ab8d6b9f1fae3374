"""What `resume` can change in a search."""

from collections.abc import Sequence
from typing import Any

from models.errors import UserError
from models.plural import counted
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.inputs.references import Arranged, References, read_references
from producer.kinds.contract import Revision
from producer.kinds.roles.casting import build_cast, choose, take_cast_flags
from producer.kinds.search.drafting import Rounds, funded, hints_for, roles_for, room_for_references
from producer.kinds.search.stored import state_of
from worker.kinds.search.params import Action, SearchParams, Steer
from worker.kinds.search.state import RouteStatus, SearchState
from worker.proof.roles.cast import Cast

_ROUND_OPTIONS = {"rounds", "hints", "close", "reopen"}


def _by_hand(state: SearchState, action: Action, names: Sequence[str]) -> list[Steer]:
    steers = [Steer(action=action, text=name.strip().upper(), round=state.round + 1) for name in names]
    for steer in steers:
        if (route := state.routes.get(steer.text)) is None:
            known = ", ".join(state.routes) or "none yet"
            raise UserError(f"No route {steer.text!r} has finished a round. Those that have: {known}.")
        if action is Action.REOPEN and route.status is RouteStatus.ACTIVE:
            raise UserError(f"Route {route.name} is still active. Leave out --reopen {route.name}.")
    return steers


def _rounds(state: SearchState, rounds: Rounds | None) -> int | None:
    if rounds is None:
        return state.params.rounds
    if rounds == "auto":
        return None
    if rounds < state.round:
        raise UserError(
            f"This search has begun {counted(state.round, 'round')}, and --rounds is the total. "
            f"Use --rounds {state.round + 1} for one more."
        )
    return rounds


def _with_references(params: SearchParams, given: References) -> tuple[SearchParams, Arranged]:
    """The params with the new references. Old ones bring no panel: enough tries would confirm anything."""
    shelved = {paper for shelf in params.shelves for paper in shelf.papers}
    new = given.arranged(room_for_references(params.cast), whole=params.all_references, shelved=shelved)
    if not (new.text or new.shelves):
        return params, new
    added = (*params.added_references, new.text)
    shelves = (*params.shelves, *(shelf.model_copy(update={"added": len(added)}) for shelf in new.shelves))
    return params.model_copy(update={"added_references": added, "shelves": shelves}), new


def _check_room(before: SearchParams, cast: Cast) -> None:
    if room_for_references(cast) < len(before.all_references.encode()) <= room_for_references(before.cast):
        raise UserError(
            "This search shows its references whole, and they would not fit that model. Choose one with a "
            "longer context, or submit the problem again with --from, which indexes them."
        )


def revise(context: Context, run: StoredRun, given: dict[str, Any]) -> Revision:
    state, given = state_of(run), dict(given)
    params, models = state.params, run.spec.models
    if given.keys() & _ROUND_OPTIONS and (state.answered or params.baseline):
        why = "has its result" if state.answered else "is a baseline, which has no rounds"
        raise UserError(f"This search {why}. To build on it, use `producer submit PROBLEM --from {run.id}`.")

    if cast_flags := take_cast_flags(given):
        choices = params.choices.amended(choose(context, **cast_flags))
        roles = roles_for(
            choices, baseline=params.baseline, direct=params.direct, lean=params.lean is not None
        )
        cast, used = build_cast(context, choices, roles, known=models)
        _check_room(params, cast)
        params, models = params.model_copy(update={"choices": choices, "cast": cast}), used

    references = given.get("references", ())  # A list hands them over as it has read them.
    if references and state.winner:
        raise UserError("This search has its result, and needs no reference. Leave out --reference.")
    references = references if isinstance(references, References) else read_references(references)
    params, new = _with_references(params, references)

    steering = (
        *params.steering,
        *hints_for(given.get("hints", ()), state.round + 1),
        *_by_hand(state, Action.CLOSE, given.get("close", ())),
        *_by_hand(state, Action.REOPEN, given.get("reopen", ())),
    )
    changes = {
        "steering": steering,
        "rounds": _rounds(state, given.get("rounds")),
        "awaits_approval": params.awaits_approval and not given.get("approve"),
    }
    params, reserve = funded(params.model_copy(update=changes), models)
    spec = run.spec.model_copy(update={"models": models, "params": params.stored()})
    spec = spec.model_copy(update={"tools": tuple(dict.fromkeys((*spec.tools, *new.tools)))})
    return Revision(spec, new.items, reserve, winds_down=params.rounds is None, warnings=references.warnings)
