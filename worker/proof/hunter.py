"""The hunter attacks a text's claims. A counterexample refutes one only through a checked certificate."""

import ast
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from worker.proof.asking import Desk, Form
from worker.proof.audit import numbered
from worker.proof.cast import Role
from worker.proof.records import STATEMENT, Candidate, Certificate, Execution, Finding, Hunt
from worker.proof.sections import Malformed, Sections, code, fields, filled, fingerprint, lemma_name, word
from worker.steps import together

EXPERIMENTS = 2  # For each explorer and hunter in each round, unless the user says otherwise.
MAX_CERTIFICATES = 3  # Each costs a call to check, and one is enough to stop a text.
SUCCESS = "REFUTED"  # A certificate's last line of output.

# The ways to name the problem itself as a target.
_THE_PROBLEM = re.compile(r"(?:\W*(?:the|problem|statement|itself|of)\b)+\W*")


class _Judged(StrEnum):
    VALID = "valid"
    INVALID = "invalid"


@dataclass(frozen=True)
class _Attack:
    target: str
    claim: str
    argument: str
    program: str


def _attack(candidate: Candidate, problem: str, body: str) -> _Attack:
    """The claim is taken from our own records where possible, so that a hunter cannot refute a paraphrase."""
    said = fields(body, "target", "claim", "argument", "program")
    if not (said["target"] and said["argument"]):
        raise Malformed("a counterexample lacks its target or its argument")
    target, claim = said["target"], said["claim"] or said["target"]
    named = {each.alias: each for each in candidate.lemmas if each.alias}
    if lemma := (named | {each.id: each for each in candidate.lemmas}).get(lemma_name(target)):
        target, claim = lemma.id, lemma.statement
    elif _THE_PROBLEM.fullmatch(word(target)):
        target, claim = STATEMENT, problem
    return _Attack(target, claim, said["argument"], filled(code(said["program"])))


def _read_hunt(candidate: Candidate, problem: str, reply: Sections) -> tuple[str, list[_Attack]]:
    if not reply.found:
        raise Malformed("it has no report section")
    attacks = [_attack(candidate, problem, body) for body in reply.every("counterexample")]
    attacks.sort(key=lambda attack: attack.target != STATEMENT)
    return reply.joined("report"), attacks[:MAX_CERTIFICATES]


def _read_check(reply: Sections) -> tuple[_Judged, str]:
    return reply.choice("ruling", _Judged), reply.required("reason")


_CHECK = Form("certificate", ("reason", "ruling"), _read_check, mend=False, wrap_up=False)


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


def _judge(
    desk: Desk, key: str, candidate: Candidate, attack: _Attack, run: Execution
) -> tuple[Finding, str]:
    if run.ran and (shortfall := _shortfall(run)):
        return Finding.REJECTED, shortfall
    context = "" if attack.target == STATEMENT else candidate.text
    answer = desk.ask(key, Role.CHECKER, _CHECK, attack=attack, run=run, text=context)
    if answer.value is None:
        return Finding.NOT_CHECKED, f"The certificate could not be checked: {answer.fault}."
    judged, reason = answer.value
    if judged is _Judged.INVALID:
        return Finding.REJECTED, reason
    if not run.ran:
        return Finding.NOT_CHECKED, f"The program was not run: {run.reason}"
    return Finding.REFUTED, reason


def _certify(desk: Desk, key: str, candidate: Candidate, attack: _Attack) -> Certificate:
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
        Form("hunter", ("report", "counterexample"), partial(_read_hunt, candidate, desk.problem)),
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
