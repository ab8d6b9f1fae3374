"""What `resume` can change in an optimization."""

from pathlib import Path
from typing import Any

from models.errors import UserError
from models.plural import counted
from models.store.runs import RunState
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.kinds.contract import Revision
from producer.kinds.optimize import inputs
from producer.kinds.optimize.drafting import roles_for
from producer.kinds.optimize.findings import OptimizeFindings, draft_name
from producer.kinds.roles.casting import build_cast, choose, take_cast_flags
from worker.kinds.optimize.params import OptimizeParams


def _approved(found: OptimizeFindings, folder: Path) -> str:
    if (draft := found.awaited) is None:
        raise UserError("No drafted verifier awaits your approval. Leave out --approve.")
    if (copy := folder / draft_name(draft)).exists() and inputs.read_verifier(copy) != draft.source:
        raise UserError(f"You have edited {copy}. To use it, give --verifier with that file, not --approve.")
    return draft.source


def _with_verifier(context: Context, found: OptimizeFindings, given: dict[str, Any]) -> OptimizeParams:
    """The params under the verifier and direction that the user now gives. If new, they begin anew."""
    run, before = found.run, found.state.params
    if given.get("approve") and given.get("verifier"):
        raise UserError("--verifier takes the place of the draft. Leave out either it or --approve.")
    source = _approved(found, context.folder(run.id)) if given.get("approve") else before.verifier
    if path := given.get("verifier"):
        source = inputs.read_verifier(path)
        start = None if found.best else run.material().get("start")
        inputs.try_verifier(before.verifier_of(source), path, start)
    minimize = given.get("minimize", (found.awaited or before).minimize)
    if source is None and "minimize" in given:
        raise UserError("Give the direction together with --approve or --verifier.")
    if source is None or (source, minimize) == (before.verifier, before.minimize):
        return before
    return before.model_copy(
        update={
            "verifier": source,
            "minimize": minimize,
            "version": before.version + (before.verifier is not None),
            "hints": tuple(hint.model_copy(update={"round": 1}) for hint in before.hints),
            "resumed_after": 0,
        }
    )


def revise(context: Context, run: StoredRun, given: dict[str, Any]) -> Revision:
    found, given, models = OptimizeFindings.of(run), dict(given), run.spec.models
    params, changes, warnings = _with_verifier(context, found, given), dict[str, object](), []
    anew = params.version != found.state.params.version
    begun = 0 if anew else found.state.round
    if anew:
        warnings.append("Scores under the earlier verifier no longer count. Its best object is scored again.")
    if cast_flags := take_cast_flags(given):
        choices = params.choices.amended(choose(context, **cast_flags))
        cast, models = build_cast(context, choices, roles_for(None), known=models)
        changes |= {"choices": choices, "cast": cast}
    if (rounds := given.get("rounds")) is not None:
        if rounds != "auto" and rounds < begun:
            raise UserError(
                f"This search has begun {counted(begun, 'round')}, and --rounds is the total. "
                f"Use --rounds {begun + 1} for one more."
            )
        changes["rounds"] = None if rounds == "auto" else rounds
    if (target := given.get("target")) is not None:
        changes["target"] = None if target.strip().lower() == "none" else inputs.read_target(target)
    if run.state is RunState.DONE:
        changes["resumed_after"] = begun
    changes["hints"] = (*params.hints, *inputs.read_hints(given.get("hints", ()), begun + 1))
    params = params.model_copy(update=changes)
    if given.keys() & {"hints", "rounds"} and not anew and params.reached(found.state.best):
        raise UserError("This search has reached its target. To go on, give another --target, or `none`.")
    inputs.prompt_bytes(params)
    return Revision(
        run.spec.model_copy(update={"models": models, "params": params.stored()}), warnings=warnings
    )
