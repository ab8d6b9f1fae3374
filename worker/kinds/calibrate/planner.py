"""The planner of `producer calibrate`: the final audit of a search, on proofs whose grades are known."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from models.frozen import Frozen, Json
from models.jobs import Call, Finished, ToolRun
from models.spec import RunSpec
from worker.planning.contract import Closed, Conclusion, Lane, Progress
from worker.planning.steps import Steps, replay, together
from worker.planning.templates import Templates
from worker.proof.roles import asking
from worker.proof.roles.auditor import fill_seat
from worker.proof.roles.cast import Cast
from worker.proof.roles.lab import Lab
from worker.proof.state.records import Audit, Candidate

PROOFS = "proofs"  # The source under which a run stores its graded proofs.


class CalibrationParams(Frozen):
    cast: Cast
    checklist: tuple[str, ...] = ()
    passes: int
    pass_mark: int  # The least rating of a correct proof.
    proofs: int
    lab: Lab | None = None  # None in a run from before results could be conditional.


class GradedProof(Frozen):
    name: str
    problem: str
    proof: str
    rating: float  # Never shown to an auditor.


class AuditedProof(Frozen):
    """A proof's audits: a lane's result. Seats are independent, so the first k are a panel of k."""

    name: str
    rating: float
    audits: tuple[Audit, ...]


def pass_route(seat: int) -> str:
    """The route under which a pass is booked, so that the ledger tells what each one cost."""
    return f"pass-{seat + 1}"


def audited_proofs(progress: Progress) -> list[AuditedProof]:
    return [AuditedProof.model_validate(result) for result in progress.results().values()]


class CalibrationPlanner:
    digest = staticmethod(asking.digest)

    def __init__(self, spec: RunSpec) -> None:
        self._params = CalibrationParams.model_validate(spec.params)
        self._cast = self._params.cast.within(spec.models)
        self._templates = Templates(spec.prompts)

    def review(self, progress: Progress) -> Iterable[Lane] | Conclusion:
        audited = audited_proofs(progress)
        if len(audited) < self._params.proofs:
            return (Lane(f"proof-{at + 1}", progress.item(PROOFS, at)) for at in range(self._params.proofs))
        audits = [audit for proof in audited for audit in proof.audits]
        if all(audit.fault for audit in audits):
            return Conclusion("failed", reason=f"No audit could be read. In the first, {audits[0].fault}.")
        return Conclusion()

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Sequence[Call | ToolRun] | Closed:
        params, graded = self._params, GradedProof.model_validate(lane.brief)

        def script(steps: Steps) -> Json:
            asker = asking.Asker(
                steps,
                self._templates,
                self._cast,
                graded.problem,
                params.checklist,
                lab=params.lab,
                allows_conditions=params.lab is not None,
            )
            seats = (
                partial(fill_seat, replace(asker, route=pass_route(seat)), Candidate(text=graded.proof), seat)
                for seat in range(params.passes)
            )
            return AuditedProof(
                name=graded.name, rating=graded.rating, audits=tuple(together(*seats))
            ).stored()

        return replay(script, done)


PLANNER = CalibrationPlanner
