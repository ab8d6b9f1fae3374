"""The planner of `producer calibrate`: the final audit of a search, on proofs whose grades are known."""

from collections.abc import Iterable, Mapping, Sequence

from models.frozen import Frozen, Json
from models.jobs import Call, Finished, ToolRun
from models.spec import RunSpec
from worker.planning.contract import Closed, Conclusion, Lane, Progress
from worker.planning.steps import Steps, replay
from worker.proof.roles import turns
from worker.proof.roles.asker import Askers
from worker.proof.roles.judge import Seat, judge
from worker.proof.roles.setup import RoleSetup
from worker.proof.state.records import Audit, Candidate

PROOFS = "proofs"  # The source under which a run stores its graded proofs.
_LANE = "proof-"


class CalibrationParams(RoleSetup):
    passes: int
    pass_mark: int  # The least rating of a correct proof.
    proofs: int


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


def audited_proofs(progress: Progress) -> dict[int, AuditedProof]:
    """By their places among the graded proofs, since two may have one name."""
    results = progress.results().items()
    return {int(key.removeprefix(_LANE)) - 1: AuditedProof.model_validate(result) for key, result in results}


class CalibrationPlanner:
    digest = staticmethod(turns.digest)

    def __init__(self, spec: RunSpec) -> None:
        self._params = CalibrationParams.model_validate(spec.params)
        self._askers = Askers(spec, self._params)

    def review(self, progress: Progress) -> Iterable[Lane] | Conclusion:
        audited = audited_proofs(progress).values()
        if len(audited) < self._params.proofs:
            return (Lane(f"{_LANE}{at + 1}", progress.item(PROOFS, at)) for at in range(self._params.proofs))
        audits = [audit for proof in audited for audit in proof.audits]
        if all(audit.fault for audit in audits):
            return Conclusion("failed", reason=f"No audit could be read. In the first, {audits[0].fault}.")
        return Conclusion()

    def advance(self, lane: Lane, done: Mapping[str, Finished]) -> Sequence[Call | ToolRun] | Closed:
        graded = GradedProof.model_validate(lane.brief)

        def script(steps: Steps) -> Json:
            text, passes = Candidate(text=graded.proof), range(self._params.passes)
            panel = judge(
                [Seat(self._askers(steps, graded.problem, pass_route(at)), text, at) for at in passes]
            )
            return AuditedProof(name=graded.name, rating=graded.rating, audits=panel.audits).stored()

        return replay(script, done)


PLANNER = CalibrationPlanner
