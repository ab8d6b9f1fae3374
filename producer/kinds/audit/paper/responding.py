"""Records an author's answers, dismissals and requests for a repair in a paper's run."""

from collections.abc import Callable

from models.errors import UserError
from models.naming import listed
from models.spec import Kind
from models.store import runs
from models.store.stored_run import StoredRun
from worker.engine.restart import check_resumable
from worker.kinds.audit.paper.params import PaperParams, is_paper
from worker.kinds.audit.paper.responses import Response
from worker.kinds.audit.paper.state import Found, PaperState
from worker.proof.state.records import Ruling

MAX_ANSWER = 20_000  # Characters.
LEAST_PREFIX = 4  # Of an id.


def _state(run: StoredRun) -> PaperState:
    if run.kind is not Kind.AUDIT or not is_paper(run.spec):
        raise UserError(f"{run.id} is not a run of `producer audit PAPER`, and only those take a response.")
    return PaperState(PaperParams.model_validate(run.spec.params), run.results())


def _find(run: StoredRun, state: PaperState, ids: str) -> list[Found]:
    found = {}
    for given in ids.replace(",", " ").lower().split() or [""]:
        named = [
            each for name, each in state.by_id.items() if name.startswith(given) or given.startswith(name)
        ]
        if len(named) != 1 or len(given) < LEAST_PREFIX:
            known = listed([each.gap.id for each in state.to_report])
            advice = f"Use one of: {known}." if known else "None stands."
            raise UserError(f"{given!r} is not the id of one finding of {run.id}. {advice}")
        found[named[0].gap.id] = named[0]
    return list(found.values())


def _amend(run: StoredRun, change: Callable[[PaperParams], PaperParams]) -> StoredRun:
    """Changes what the run has stored by now, so that no other response is lost."""
    results = run.results()
    with run.database.write() as tx:
        spec = runs.spec(tx, run.id)
        params = change(PaperParams.model_validate(spec.params))
        runs.revise(tx, run.id, spec.model_copy(update={"params": params.stored()}))
        runs.set_outcome(tx, run.id, PaperState(params, results).outcome)
    return run.afresh()


def _respond(run: StoredRun, ids: str, answer: str) -> StoredRun:
    state = _state(run)
    new = [Response(finding=each.gap.id, answer=answer) for each in _find(run, state, ids)]
    for response in new:
        if (
            state.by_id[response.finding].gap.ruling is Ruling.DISMISSED
            and response not in state.params.responses
        ):
            raise UserError(f"The finding {response.finding} is cleared already.")
    return _amend(
        run, lambda params: params.amended(responses=tuple(dict.fromkeys((*params.responses, *new))))
    )


def add_answer(run: StoredRun, ids: str, text: str) -> StoredRun:
    check_resumable(run.row)
    if not 0 < len(answer := text.encode(errors="replace").decode().strip()) <= MAX_ANSWER:
        raise UserError(
            f"An answer takes from 1 to {MAX_ANSWER:,} characters, and this one has {len(answer):,}."
        )
    return _respond(run, ids, answer)


def set_aside(run: StoredRun, ids: str) -> StoredRun:
    return _respond(run, ids, "")


def _one_of_each_part(found: list[Found]) -> list[Found]:
    return list({each.part.key: each for each in reversed(found)}.values())


def _passed(state: PaperState, found: Found) -> bool:
    """Whether a repair of this finding has passed. Each is to meet all that stand in its part."""
    ids = [found.gap.id]
    if found.gap.stands:
        ids += (each.gap.id for each in state.findings if each.part.key == found.part.key)
    return any(each.passed for name in set(ids) for each in state.repairs_of(name))


def ask_for_repair(run: StoredRun, ids: str) -> StoredRun:
    """The run with an attempt at each finding, unless one has passed or is still to be made."""
    check_resumable(run.row)
    state = _state(run)
    if state.params.commission:
        raise UserError(f"{run.id} wrote its own paper. To repair that, first audit its draft.tex.")
    if state.params.from_excerpts:
        raise UserError(f"{run.id} stores only excerpts of its paper. Audit that again with --from {run.id}.")
    waiting = {finding for finding, lane in state.params.repair_lanes if lane not in state.results}
    found = _one_of_each_part(_find(run, state, ids))
    if cleared := [each.gap.id for each in found if each.gap.ruling is Ruling.DISMISSED]:
        raise UserError(f"The finding {cleared[0]} is cleared, so there is nothing to repair.")
    new = [each.gap.id for each in found if each.gap.id not in waiting and not _passed(state, each)]
    return _amend(run, lambda params: params.amended(repairs=(*params.repairs, *new)))


def is_repaired(run: StoredRun, ids: str) -> bool:
    state = _state(run)
    return all(_passed(state, each) for each in _one_of_each_part(_find(run, state, ids)))
