"""The scripted audit of examples/paper.tex, before and after its repair. It passes no other text."""

import re

from producer.simulator.script import Asked, ScriptedReply, passage
from worker.proof.replies.sections import fingerprint

WRONG, RIGHT = "Since $2$ is prime, $d = 1$.", "Since $F_n$ is odd, $d = 1$."
REPAIRED = "4597f8e6a2c21cde"  # The fingerprint of the example, once that line is put right.

_READING = "<reading>Each line follows from the ones before it.</reading>"
_FAIL = """<reading>The proof shows that $d$ divides $2$, and no more.</reading>
<gap>
lines: {line}
kind: error
severity: serious
objection: A divisor of a prime need not be $1$: nothing here rules out $d = 2$.
</gap>
<verdict>FAIL</verdict>"""
_SUMMARY = """<summary>The paper shows that the Fermat numbers are pairwise coprime, and deduces that there
are infinitely many primes.</summary>"""
_POINT = """<point>
findings: {ids}
text: The proof shows only that $d$ divides $2$. That $2$ is prime does not rule out $d = 2$.
repair: Use that every Fermat number is odd.
</point>"""
_OTHERS = {
    "map the paper": "<statement>NONE</statement>",  # Its markup leaves nothing to add.
    "say what an edit touches": "<reason>Only a proof has changed.</reason><affected>NONE</affected>",
    "hunt for counterexamples": "<report>The statement holds for every $n$ up to $10$.</report>",
    "check an objection": "<reason>Indeed $2$ divides $2$.</reason><ruling>FATAL</ruling>",
}


def script(asked: Asked) -> ScriptedReply | None:
    task = re.search(r"^# Your task: (.+)", asked.prompt, re.M)
    if task is None or fingerprint(passage("PAPER", asked.prompt).replace(WRONG, RIGHT)) != REPAIRED:
        return None
    text = passage("TEXT", asked.prompt)
    wrong = re.search(rf"^(\d+)\| {re.escape(WRONG)}", text, re.M)
    if task[1] == "write the referee's report":
        ids = ", ".join(re.findall(r"^Id: (\w+)", asked.prompt, re.M))
        point = _POINT.format(ids=ids) if ids else ""
        return ScriptedReply(
            f"{_SUMMARY}{point}<recommendation>{'MAJOR' if ids else 'ACCEPT'}</recommendation>"
        )
    if task[1] == "propose a repair" and wrong:
        change = f"<change>\nlines: {wrong[1]}\n{RIGHT}\n</change>"
        return ScriptedReply(f"<reason>An odd number has no factor $2$.</reason>{change}")
    # The corollary rests on the theorem, which it does not name.
    theorem = re.findall(r"^(@\d+): Theorem", asked.prompt, re.M) if "{cor:euclid}" in text else []
    relied = "".join(f"<relied>{key}</relied>" for key in theorem)
    audit = _FAIL.format(line=wrong[1]) if wrong else f"{_READING}{relied}<verdict>PASS</verdict>"
    return ScriptedReply(_OTHERS.get(task[1], audit))
