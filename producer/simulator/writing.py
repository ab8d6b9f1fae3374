"""The scripted paper on examples/starter_problem.md, and its audit. It passes no line but its own."""

import re
from functools import cache

from producer.simulator.script import Asked, ScriptedReply, passage
from producer.text.terminal import SIMULATED
from worker.kinds.audit.paper.commission import Commission
from worker.kinds.audit.paper.text import LEFT_OUT
from worker.kinds.audit.paper.typesetting import SECTIONS, pieces_of, typeset
from worker.proof.replies.sections import fingerprint, parse
from worker.proof.state.records import Candidate

STARTER = "43024cf364f0e8e1"  # The fingerprint of the problem.
TITLE = "The numerical radius and the operator norm of a matrix"
PAPER = (
    rf"<title>{TITLE}</title>"
    + r"""
<abstract>The operator norm of a complex square matrix lies between its numerical radius and twice that.
We prove this by polarisation, and show that neither constant can be improved.</abstract>
<section>Introduction</section>
<text>Give $\mathbb{C}^n$ its usual inner product, linear in the first argument, and the Euclidean norm.
We compare two measures of the size of a complex $n \times n$ matrix $A$, where $n \ge 1$.</text>
<definition>The *operator norm* and the *numerical radius* of $A$ are
$$\|A\| = \max_{\|x\| = 1} \|Ax\| \qquad \text{and} \qquad w(A) = \max_{\|x\| = 1} |\langle Ax, x \rangle|.$$
</definition>
<theorem>label: main
Every complex square matrix $A$ satisfies $w(A) \le \|A\| \le 2w(A)$.
Neither constant can be improved in an inequality that holds for every $n$ and every $A$.</theorem>
<text>The second inequality comes from writing $\langle Ax, y \rangle$ through four values of
$\langle Az, z \rangle$, which Section [@proofs] carries out.</text>
<section>label: proofs
The proof</section>
<lemma>label: upper
Every complex square matrix $A$ satisfies $\|A\| \le 2w(A)$.</lemma>
<proof>Let $x$ and $y$ be unit vectors.
Expanding the right side shows that
$$4\langle Ax, y\rangle = \sum_{k=0}^{3} i^k \langle A(x + i^k y), x + i^k y\rangle.$$
By scaling, $|\langle Az, z\rangle| \le w(A)\|z\|^2$ for every vector $z$.
The cross terms cancel in $\sum_{k=0}^{3} \|x + i^k y\|^2 = 8$.
Hence $|\langle Ax, y\rangle| \le 2w(A)$.
If $Ax \ne 0$, the choice $y = Ax/\|Ax\|$ gives $\|Ax\| \le 2w(A)$, which also holds if $Ax = 0$.</proof>
<proof>of: main
For a unit vector $x$, the Cauchy–Schwarz inequality gives $|\langle Ax, x\rangle| \le \|Ax\| \le \|A\|$.
So $w(A) \le \|A\|$, and Lemma [@upper] is the other inequality.

The identity matrix $I$ has $w(I) = \|I\| = 1$.
The matrix $J = \begin{pmatrix} 0 & 1 \\ 0 & 0 \end{pmatrix}$ sends a unit vector $x = (a, b)$ to $(b, 0)$.
So $\|J\| = 1$, and $|\langle Jx, x\rangle| = |a|\,|b| \le 1/2$, with equality at $a = b = 1/\sqrt{2}$.
Thus $\|J\| = 2w(J) = 1$, and both constants are sharp.</proof>"""
)

_PASS = "<reading>Each line follows from the ones before it.</reading><verdict>PASS</verdict>"
_FAIL = """<reading>This is not the scripted paper.</reading>
<gap>
lines: {line}
kind: error
severity: serious
objection: The simulator's script does not have this line, so it cannot pass it.
</gap>
<verdict>FAIL</verdict>"""
_OTHERS = {
    "map the paper": "<statement>NONE</statement>",  # Its markup leaves nothing to add.
    "hunt for counterexamples": "<report>The claims hold for the matrices that I tried.</report>",
    "check an outside result at its source": "<finding>UNAVAILABLE</finding>",
    "check an objection": "<reason>The line is not in the script.</reason><ruling>FATAL</ruling>",
    "write the referee's report": "<summary>The paper compares the numerical radius with the operator norm."
    "</summary><recommendation>ACCEPT</recommendation>",
}


@cache
def _own_lines() -> set[str]:
    commission = Commission(search="", problem="", accepted=Candidate(text=""), notice=SIMULATED)
    return {LEFT_OUT, *typeset(commission, pieces_of(parse(PAPER, SECTIONS))).source.split("\n")}


def script(asked: Asked) -> ScriptedReply | None:
    if (task := re.search(r"^# Your task: (.+)", asked.prompt, re.M)) is None:
        return None
    if task[1] == "write the paper":
        known = fingerprint(passage("PROBLEM", asked.prompt)) == STARTER
        return ScriptedReply(PAPER if known else "The simulator has a paper only on the starter problem.")
    if rf"\title{{{TITLE}}}" not in passage("PAPER", asked.prompt):
        return None
    lines = re.findall(r"^(\d+)\| ?(.*)", passage("TEXT", asked.prompt), re.M)
    strange = (_FAIL.format(line=number) for number, line in lines if line not in _own_lines())
    return ScriptedReply(_OTHERS.get(task[1]) or next(strange, _PASS))
