"""A stored search, as views read it and as a new search builds on it."""

from models.errors import UserError
from models.spec import Kind
from models.stored_run import RunRecord
from worker.proof.params import Inheritance, SearchParams
from worker.proof.picture import Picture, Status, fold
from worker.proof.route_records import DeadRoute


def picture_of(run: RunRecord) -> Picture:
    return fold(SearchParams.model_validate(run.spec.params), run)


def inherit(run: RunRecord) -> Inheritance:
    if run.spec.kind is not Kind.SEARCH:
        raise UserError(
            f"--from needs a proof search, and {run.id} is a run of {run.spec.kind}. Name another."
        )
    picture = picture_of(run)
    older = picture.params.inheritance
    dead = [
        DeadRoute(route=route.name, family=route.family, obstacle=route.gap)
        for route in picture.routes.values()
        if route.status is Status.BLOCKED
    ]
    return Inheritance(
        run=run.id,
        lemmas=tuple(picture.audited.values()),
        dead_routes=(*(older.dead_routes if older else ()), *dead),
        routes=len(picture.routes) + (older.routes if older else 0),
    )
