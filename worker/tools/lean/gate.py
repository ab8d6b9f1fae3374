"""The gate for a challenge that defines `Goal`.

Challenge and solution are compiled, each in its own sandbox, and the checker judges them in a third.
"""

from pydantic import ValidationError

from worker.stop import Stop
from worker.tools.lean.starting import Lean, Rejected
from worker.tools.lean.verdict import GateRequest, LeanFault, LeanVerdict


def _judge(lean: Lean, submission: GateRequest) -> LeanVerdict:
    task, fault = "statement", LeanFault.CHALLENGE
    built = lean.compile("Challenge", submission.challenge, {}, fault)
    if submission.solution is not None:
        task, fault = "disproof" if submission.disproof else "proof", LeanFault.SOLUTION
        built = lean.compile("Solution", submission.solution, built, fault)
    ended = lean.checker(task, built)
    try:
        return LeanVerdict.model_validate_json(ended.stdout if ended.exit_code == 0 else "")
    except ValidationError:
        raise Rejected(fault, "The checker reached no verdict", ended) from None


def check(submission: GateRequest, stop: Stop) -> LeanVerdict:
    """The gate's verdict on a submission. Raises `UserError` if this machine cannot run the gate."""
    lean = Lean.of(submission.project, stop)
    try:
        return lean.signed(_judge(lean, submission))
    except Rejected as rejected:
        return lean.signed(rejected.verdict)
