"""The hunter attacks a text's claims. A counterexample refutes one only through a checked certificate."""

import ast
from functools import partial

from worker.proof.asking import Desk, Form
from worker.proof.audit import numbered
from worker.proof.cast import Role
from worker.proof.hunter_reply import MAX_CERTIFICATES, Attack, Judged, read_check, read_hunt
from worker.proof.records import STATEMENT, Candidate, Certificate, Execution, Finding, Hunt
from worker.proof.sections import fingerprint
from worker.steps import together

EXPERIMENTS = 2  # For each explorer and hunter in each round, unless the user says otherwise.
SUCCESS = "REFUTED"  # A certificate's last line of output.

_CHECK = Form("certificate", ("reason", "ruling"), read_check, mend=False, wrap_up=False)


def _tests_something(program: str) -> bool:
    """A floor that needs no model: some assertion or branch depends on a name."""
    try:
        nodes = list(ast.walk(ast.parse(program)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    tests = (node.test for node in nodes if isinstance(node, ast.Assert | ast.If | ast.IfExp))
    return any(isinstance(part, ast.Name) for test in tests for part in ast.walk(test))


def _shortfall(run: Execution) -> str | None:
    if run.limit:
        return f"The program was stopped at its {run.limit} limit."
    if run.exit_code != 0:
        return f"The program ended with exit code {run.exit_code}."
    if run.stdout.strip().rpartition("\n")[2].strip() != SUCCESS:
        return f"The program did not end by printing {SUCCESS}."
    return None


def _judge(desk: Desk, key: str, candidate: Candidate, attack: Attack, run: Execution) -> tuple[Finding, str]:
    if run.ran and (shortfall := _shortfall(run)):
        return Finding.REJECTED, shortfall
    context = "" if attack.target == STATEMENT else candidate.text
    answer = desk.ask(key, Role.CHECKER, _CHECK, attack=attack, run=run, text=context)
    if answer.value is None:
        return Finding.NOT_CHECKED, f"The certificate could not be checked: {answer.fault}."
    judged, reason = answer.value
    if judged is Judged.INVALID:
        return Finding.REJECTED, reason
    if not run.ran:
        return Finding.NOT_CHECKED, f"The program was not run: {run.reason}"
    return Finding.REFUTED, reason


def _certify(desk: Desk, key: str, candidate: Candidate, attack: Attack) -> Certificate:
    if not attack.program:
        run = Execution(code="", reason="the counterexample comes without one.")
        finding, reason = _judge(desk, f"{key}/check", candidate, attack, run)
    elif _tests_something(attack.program):
        run = desk.execute(f"{key}/run", Role.HUNTER, attack.program)
        finding, reason = _judge(desk, f"{key}/check-{fingerprint(repr(run))}", candidate, attack, run)
    else:
        finding, reason = Finding.REJECTED, "It has no valid program that tests anything."
        run = Execution(code=attack.program, reason=reason)
    return Certificate(
        target=attack.target,
        claim=attack.claim,
        argument=attack.argument,
        execution=run,
        finding=finding,
        reason=reason,
    )


def hunt(desk: Desk, candidate: Candidate, *, experiments: int = EXPERIMENTS, seat: int = 0) -> Hunt:
    key = f"hunt-{candidate.id}"
    answer = desk.ask(
        key,
        Role.HUNTER,
        Form("hunter", ("report", "counterexample"), partial(read_hunt, candidate, desk.problem)),
        seat=seat,
        experiments=experiments,
        text=numbered(candidate.text),
        success=SUCCESS,
        most=MAX_CERTIFICATES,
    )
    report, attacks = answer.value or ("", [])
    certificates = together(
        *(
            partial(_certify, desk, f"{key}/certificate-{number}", candidate, attack)
            for number, attack in enumerate(attacks, 1)
        )
    )
    return Hunt(
        model=answer.model,
        report=report,
        certificates=tuple(certificates),
        experiments=answer.experiments,
        fault=answer.fault,
    )
