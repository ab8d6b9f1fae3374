"""What `resume` can change in a search."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from models.errors import UserError
from models.plural import counted
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.inputs.references import MAX_REFERENCE_BYTES, read_references
from producer.kinds.contract import Revision
from producer.kinds.roles.casting import build_cast, choose, take_cast_flags
from producer.kinds.search.drafting import Rounds, funded, hints_for, roles_for
from producer.kinds.search.stored import state_of
from worker.kinds.search.params import Action, Steer
from worker.kinds.search.state import RouteStatus, SearchState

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


def _references(state: SearchState, paths: Sequence[Path]) -> tuple[str, ...]:
    """Those that are there already bring no new panel: enough tries would confirm anything."""
    params = state.params
    if not paths:
        return params.added_references
    if state.winner:
        raise UserError("This search has its result, and needs no reference. Leave out --reference.")
    new = [path for path in paths if read_references([path]).text not in params.all_references]
    added = read_references(new).text
    if len((params.all_references + added).encode()) > MAX_REFERENCE_BYTES:
        raise UserError(f"The references would pass the limit of {MAX_REFERENCE_BYTES:,} bytes. Give fewer.")
    return (*params.added_references, *filter(None, [added]))


def revise(context: Context, run: StoredRun, given: dict[str, Any]) -> Revision:
    state, given = state_of(run), dict(given)
    params, models = state.params, run.spec.models
    if given.keys() & _ROUND_OPTIONS and (state.winner or params.baseline):
        why = "has its result" if state.winner else "is a baseline, which has no rounds"
        raise UserError(f"This search {why}. To build on it, use `producer submit PROBLEM --from {run.id}`.")

    if cast_flags := take_cast_flags(given):
        choices = params.choices.amended(choose(context, **cast_flags))
        roles = roles_for(
            choices, baseline=params.baseline, direct=params.direct, lean=params.lean is not None
        )
        cast, used = build_cast(context, choices, roles, known=models)
        params, models = params.model_copy(update={"choices": choices, "cast": cast}), used

    steering = (
        *params.steering,
        *hints_for(given.get("hints", ()), state.round + 1),
        *_by_hand(state, Action.CLOSE, given.get("close", ())),
        *_by_hand(state, Action.REOPEN, given.get("reopen", ())),
    )
    changes = {
        "steering": steering,
        "added_references": _references(state, given.get("references", ())),
        "rounds": _rounds(state, given.get("rounds")),
        "awaits_approval": params.awaits_approval and not given.get("approve"),
    }
    params, reserve = funded(params.model_copy(update=changes), models)
    spec = run.spec.model_copy(update={"models": models, "params": params.stored()})
    return Revision(spec, reserve=reserve, winds_down=params.rounds is None)
