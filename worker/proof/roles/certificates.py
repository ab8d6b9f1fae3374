"""Checks one counterexample: runs its program, and has a checker compare it with the claim.

Only two things find a counterexample wrong: its own program, run to the end, and a checker's ruling.
"""

import ast
import re
from dataclasses import replace

from worker.proof.markdown import paragraphs
from worker.proof.replies.hunter_reply import Attack, Judged, read_check
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.conversation import ReplyFormat, check
from worker.proof.state.bank import answer_of
from worker.proof.state.records import ANSWER, PROGRAM, STATEMENT, Candidate, Certificate, Execution, Finding

SUCCESS = "REFUTED"  # A certificate's last line of output.
FIRST_SIGNAL = 128  # From this exit code up, the program was killed.

_ITS_CONCLUSION = (
    "What the problem asserts. Where it only asks a question, or leaves open what is to be proved, the claim "
    "is what the text concludes, and an object that agrees with that conclusion refutes nothing."
)
_ITS_ANSWER = (
    "The text's answer to the problem is right and complete, and all that the problem asserts holds."
)
_CHECK = ReplyFormat("certificate", ("reason", "ruling"), read_check, reformat=False, wrap_up=False)
# How Python reports a limit that the kernel enforces: on memory, files, disk, processes or threads.
_EXHAUSTED = re.compile(r"MemoryError|(?i:memory allocation)|\[Errno (?:1|11|12|24|27|28)\]|start new thread")


def _tests_something(program: str) -> bool:
    """Whether some assertion or branch depends on a name. It is a floor that needs no model."""
    try:
        nodes = list(ast.walk(ast.parse(program)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    tests = (node.test for node in nodes if isinstance(node, ast.Assert | ast.If | ast.IfExp))
    return any(isinstance(part, ast.Name) for test in tests for part in ast.walk(test))


def _last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2].strip()


def _interruption(run: Execution) -> str | None:
    """What ended a program before it could reach a result of its own."""
    if run.limit:
        how = "from outside" if run.limit == "stopped" else f"at its {run.limit} limit"
        return f"The program was stopped {how}."
    if not run.ran or run.exit_code == 0:
        return None
    if run.exit_code is None or not 0 < run.exit_code < FIRST_SIGNAL:
        return "The program was killed."
    if _EXHAUSTED.search(error := _last_line(run.stderr)):
        return f"The program met a limit of the sandbox: {error}"
    return None


def _failed_test(run: Execution) -> str | None:
    """How a program that ran to its end found its own counterexample wrong. A crash finds nothing."""
    if run.exit_code == 0:
        withheld = SUCCESS in run.code and not re.search(rf"^{SUCCESS}", run.stdout, re.MULTILINE)
        return f"The program did not end by printing {SUCCESS}." if withheld else None
    if not run.stderr.strip() or re.search("^AssertionError", run.stderr, re.MULTILINE):
        return f"The program ended with exit code {run.exit_code}."
    return None


def unfinished(run: Execution) -> bool:
    return not run.ran or bool(_interruption(run))


def run_to_end(asker: Asker, key: str, role: Role, program: str) -> Execution:
    """The program's run. After `producer retry`, one that met a limit gets wider ones."""
    runs: list[Execution] = []

    def attempt(key: str) -> Execution:
        runs.append(asker.execute(key, role, program, wide=any(map(_interruption, runs))))
        return runs[-1]

    return asker.steps.check(key, attempt, finished=lambda run: not unfinished(run))


def under_check(asker: Asker, key: str) -> bool:
    """Whether the first job of `certify` has finished under this key."""
    return asker.steps.finished(f"{key}/run") or asker.steps.finished(f"{key}/check")


def certify(asker: Asker, key: str, candidate: Candidate, attack: Attack) -> Certificate:
    """The attack, checked. With no working program, its argument is judged alone and can refute nothing."""
    on_problem = attack.target == STATEMENT
    if on_problem and candidate.finds_answer:
        attack = replace(attack, target=ANSWER, claim=paragraphs(_ITS_ANSWER, answer_of(candidate)))
    usable = _tests_something(attack.program)
    flaw = "Its program is not valid, or tests nothing." if attack.program else "It has no program."
    run = Execution(code=attack.program, reason=flaw)
    if usable:
        run = run_to_end(asker, f"{key}/run", Role.HUNTER, attack.program)

    def found(finding: Finding, reason: str, by: str | None = None, *, argued: bool = False) -> Certificate:
        return Certificate(
            target=attack.target,
            claim=attack.claim,
            argument=attack.argument,
            execution=run,
            finding=finding,
            reason=reason,
            argued=argued,
            ruled_by=by,
        )

    if interruption := _interruption(run):
        return found(Finding.NOT_CHECKED, interruption)
    if run.ran and (run.exit_code != 0 or _last_line(run.stdout) != SUCCESS):
        if failed_test := _failed_test(run):
            return found(Finding.REJECTED, failed_test, PROGRAM)
        usable, flaw = False, f"Its program broke off, or did not end by printing {SUCCESS}."

    name = ("check-run" if run.ran else "check-by-hand") if usable else "check"
    shown = run if usable else Execution(code="", reason=flaw)
    context = "" if attack.target == STATEMENT and not candidate.own_conclusion else candidate.text
    open_ended = attack.target == STATEMENT and context and not asker.opening
    aimed = replace(attack, claim=_ITS_CONCLUSION) if open_ended else attack
    answer = check(
        asker, f"{key}/{name}", _CHECK, attack=aimed, run=shown, text=context, on_problem=on_problem
    )
    if answer.value is None:
        return found(Finding.NOT_CHECKED, f"The certificate could not be checked: {answer.fault}.")
    judged, reason = answer.value
    if judged is Judged.INVALID:
        return found(Finding.REJECTED, reason, answer.model)
    if not usable:
        return found(
            Finding.NOT_CHECKED, f"{flaw} A checker accepts its argument.", answer.model, argued=True
        )
    if not run.ran:
        return found(Finding.NOT_CHECKED, f"The program was not run: {run.reason}", answer.model)
    return found(Finding.REFUTED, reason, answer.model)
