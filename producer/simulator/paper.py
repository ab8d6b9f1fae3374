"""The scripted audit of examples/paper.tex, before and after its repair. It passes no other text."""

import re

from producer.simulator.script import Asked, ScriptedReply, passage
from worker.proof.replies.sections import fingerprint

# The fingerprint of each statement together with its proof.
SOUND = {
    "efb8abd6a5350682",  # thm:main
    "6796d70f2c0d6a94",  # cor:euclid
    "bd8d67fc887c8187",  # lem:factor
    "f2cf2d05812b6ac8",  # lem:product
    "dd6e7fde2f9c7970",  # lem:coprime
}
FLAWED = "9d6b48ee723460de"  # lem:coprime, before its repair

_PASS = "<reading>Each line follows from the ones before it.</reading><verdict>PASS</verdict>"
_FAIL = """<reading>The proof shows that $d$ divides $2$, and no more.</reading>
<gap>
lines: 3
kind: error
severity: serious
objection: A divisor of a prime need not be $1$: nothing here rules out $d = 2$.
</gap>
<verdict>FAIL</verdict>"""
_OTHERS = {
    "hunt for counterexamples": "<report>The statement holds for every $n$ up to $10$.</report>",
    "check an objection": "<reason>Indeed $2$ divides $2$.</reason><ruling>FATAL</ruling>",
}


def script(asked: Asked) -> ScriptedReply | None:
    proof = re.sub(r"^\d+\| ?", "", passage("TEXT", asked.prompt), flags=re.M)
    result = fingerprint(passage("STATEMENT", asked.prompt) + proof)
    task = re.search(r"^# Your task: (.+)", asked.prompt, re.M)
    if task is None or result not in {*SOUND, FLAWED}:
        return None
    return ScriptedReply(_OTHERS.get(task[1], _FAIL if result == FLAWED else _PASS))
