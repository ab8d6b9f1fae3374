"""The scripted Lean prover. It knows the goals of examples/Reverse.lean, and offers `simp` for any other."""

import re

from producer.simulator.script import Asked, ScriptedReply

_TASK = re.compile(r"^# Your task: (prove a goal|judge an answer) in Lean 4$", re.MULTILINE)
_GOAL = re.compile(r"^⊢ (.+)\n===== END GOAL AT THE HOLE", re.MULTILINE)

_SKETCH = """<lemmas>
```lean
theorem fast_fast_onto (xs done : List α) : onto xs done = slow xs ++ done := by
  sorry

theorem fast_fast_slow (xs : List α) : slow (slow xs) = xs := by
  sorry
```
</lemmas>
<proof>
```lean
simp [fast, fast_fast_onto, fast_fast_slow]
```
</proof>"""

_TWICE = """<proof>
```lean
have last (ys : List α) (y : α) : slow (ys ++ [y]) = y :: slow ys := by
  induction ys <;> simp [slow, *]
induction xs <;> simp [slow, *]
```
</proof>"""

_PROOFS = {"fast (fast xs) = xs": _SKETCH, "slow (slow xs) = xs": _TWICE}


def script(asked: Asked) -> ScriptedReply | None:
    task, goal = _TASK.search(asked.prompt), _GOAL.search(asked.prompt)
    if task is None:
        return None
    if task[1].startswith("judge"):
        return ScriptedReply("<reason>The simulator reads no answer.</reason><verdict>RESTATEMENT</verdict>")
    return ScriptedReply(_PROOFS.get(goal[1] if goal else "", "<proof>simp</proof>"))
