"""The proof search, as the shared commands see it."""

from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.exit_codes import Exit
from producer.kinds.contract import Hooks
from producer.kinds.search import files, views
from producer.kinds.search.calls import AUTO_ROUNDS
from producer.kinds.search.steering import revise
from producer.kinds.search.stored import draft_changes, state_of
from worker.kinds.search.accounts import verdict_of
from worker.kinds.search.evidence import Outcome, result_of


def _fields(run: StoredRun) -> Json:
    state = state_of(run)
    routes = [
        {
            "route": route.name,
            "family": route.family.name,
            "status": route.status,
            "verdict": verdict_of(state, route.last),
            "gap": route.gap,
        }
        for route in state.routes.values()
    ]
    checked = state.statement
    # The run's own `outcome` is null until it is done, which that of the result is not.
    return result_of(state).model_dump(mode="json", exclude={"outcome"}) | {
        "statement_check": checked and checked.model_dump(mode="json", exclude={"families", "dead_routes"}),
        "draft_changes": draft_changes(state),
        "rounds": state.round,
        "routes": routes,
        "lemmas": {name: each.standing for name, each in state.bank.items()},
        "repeats": state.repeats,
    }


def _share_done(run: StoredRun) -> float:
    """The share that is done if every round is needed. The closing calls count as one more route."""
    state = state_of(run)
    rounds = max(state.params.rounds or AUTO_ROUNDS, state.round)
    direct = int(state.params.direct)
    return len(state.rounds) / (rounds * (state.params.explorers + direct) + direct + 1)


HOOKS = Hooks(
    fields=_fields,
    board=views.board,
    events=views.events,
    closing=views.closing,
    write=files.write,
    exit_code=lambda run: Exit.NOT_PROVED if run.outcome == Outcome.UNRESOLVED else Exit.OK,
    share_done=_share_done,
    settled=lambda run: state_of(run).winner is not None,
    revise=revise,
)
