"""The proof search, as the shared commands see it."""

from models.frozen import Json
from models.stored_run import RunRecord
from producer.exit_codes import Exit
from producer.search import files, views
from producer.search.calls import AUTO_ROUNDS
from producer.search.steering import revise
from producer.search.stored import picture_of
from producer.workload import Workload
from worker.proof.accounts import verdict_of
from worker.proof.evidence import Outcome, result_of


def _fields(run: RunRecord) -> Json:
    picture = picture_of(run)
    routes = [
        {
            "route": route.name,
            "family": route.family.name,
            "status": route.status,
            "verdict": verdict_of(picture, route.last),
            "gap": route.gap,
        }
        for route in picture.routes.values()
    ]
    checked = picture.statement
    # The run's own `outcome` is null until it is done, which that of the result is not.
    return result_of(picture).model_dump(mode="json", exclude={"outcome"}) | {
        "statement_check": checked and checked.model_dump(mode="json", exclude={"families", "dead_routes"}),
        "rounds": picture.round,
        "routes": routes,
        "lemmas": {name: each.standing for name, each in picture.bank.items()},
    }


def _share_done(run: RunRecord) -> float:
    """As if every round will be needed. The closing calls count as one more route."""
    picture = picture_of(run)
    rounds = max(picture.params.rounds or AUTO_ROUNDS, picture.round)
    return len(picture.rounds) / (rounds * picture.params.explorers + 1)


WORKLOAD = Workload(
    fields=_fields,
    board=views.board,
    events=views.events,
    closing=views.closing,
    write=files.write,
    exit_code=lambda run: Exit.NOT_PROVED if run.outcome == Outcome.UNRESOLVED else Exit.OK,
    share_done=_share_done,
    revise=revise,
)
