"""Replies in the forms that the prompts ask for."""

from models.spec import RunSpec
from worker.planning.templates import load_prompts
from worker.proof.roles.cast import Cast, Role, RoleSettings

PART = RoleSettings(model="m", effort="high", light_effort="off", max_tokens=1000, context=100_000)
CAST = Cast(parts=dict.fromkeys(Role, (PART,)))

PASS = "<reading>Each line follows.</reading><verdict>PASS</verdict>"
FATAL = "<reason>The step is wrong.</reason><ruling>FATAL</ruling>"
SURVEY = {"ran": True, "exit_code": 0, "stdout": "sympy", "stderr": ""}  # Of a sandbox's libraries.
NOTHING_FOUND = "<report>Small cases hold.</report>"
TRANSLATION = "<translation>The sum of the first n odd numbers is n squared.</translation>"
SAME = "<comparison>They agree.</comparison><match>SAME</match>"
DIFFERENT = "<comparison>The hypothesis n < 0 is vacuous.</comparison><match>DIFFERENT</match>"


def fail(lines, objection="This divides by zero."):
    gap = f"lines: {lines}\nkind: error\nseverity: serious\nobjection: {objection}"
    return f"<reading>One step fails.</reading><gap>{gap}</gap><verdict>FAIL</verdict>"


def counterexample(target, program="n = 3\nassert n * n != 2 * n\nprint('REFUTED')"):
    body = f"target: {target}\nclaim: n^2 = 2n\nargument: Take n = 3.\nprogram:\n```python\n{program}\n```"
    return f"<report>It fails at 3.</report><counterexample>\n{body}\n</counterexample>"


def lean_file(source):
    return f"<lean>\n```lean\n{source}\n```\n</lean>"


def spec(kind, params):
    return RunSpec(kind=kind, models={}, prompts=load_prompts(), params=params.stored())
