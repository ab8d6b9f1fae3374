"""The gate for a challenge that defines `Goal`.

Challenge and solution are compiled, each in its own sandbox, and the checker judges them in a third.
"""

from pydantic import ValidationError

from worker.stop import Stop
from worker.tools.lean.starting import Files, Lean, Rejected
from worker.tools.lean.verdict import DraftedStatement, GateRequest, LeanFault, LeanVerdict
from worker.tools.lean.workbench import elaborate_screened


def _compile_solution(lean: Lean, source: str, built: Files) -> Files:
    if not lean.toolchain.kernel_bugs:
        return lean.compile("Solution", source, built, LeanFault.SOLUTION)
    return built | {
        "Solution.olean": elaborate_screened(lean, "Solution.lean", source, built, LeanFault.SOLUTION)
    }


def _judge(lean: Lean, submission: GateRequest) -> LeanVerdict:
    task, fault = "statement", LeanFault.CHALLENGE
    built = lean.compile("Challenge", submission.challenge, {}, fault)
    if submission.solution is not None:
        task, fault = "disproof" if submission.disproof else "proof", LeanFault.SOLUTION
        built = _compile_solution(lean, submission.solution, built)
    else:
        # The prover will need it, so a failure must show before any spend.
        lean.toolchain.executable("workbench")
    ended = lean.checker(task, built)
    try:
        return LeanVerdict.model_validate_json(ended.stdout if ended.exit_code == 0 else "")
    except ValidationError:
        raise Rejected(fault, "The checker reached no verdict", ended) from None


def check(submission: GateRequest, stop: Stop) -> LeanVerdict:
    """The gate's verdict on a submission. Raises `UserError` if this machine cannot run the gate."""
    lean = Lean.of(submission.project, stop, submission.limits)
    try:
        return lean.signed(_judge(lean, submission))
    except Rejected as rejected:
        return lean.signed(rejected.verdict)


def check_drafted(drafted: DraftedStatement, stop: Stop) -> LeanVerdict:
    """As `check`, for a model's statement, whose types could reach a kernel bug as a solution's could."""
    lean = Lean.of(drafted.project, stop, drafted.limits)
    try:
        if lean.toolchain.kernel_bugs:
            elaborate_screened(lean, "Challenge.lean", drafted.challenge, {}, LeanFault.CHALLENGE)
        return lean.signed(_judge(lean, GateRequest(challenge=drafted.challenge)))
    except Rejected as rejected:
        return lean.signed(rejected.verdict)
