"""A stand-in for Lean, for tests of the prover's rules. Its files are `theorem NAME : GOAL := by TACTIC`.

`rfl` proves a goal that begins with Easy, and one that begins with False has a counterexample. `use a b`
proves any goal from earlier theorems, and `apply a <;> assumption` one that `a` states. All else fails.
"""

import re

from models.jobs import Call
from models.spec import Kind
from tests.support.inline import InlineRun
from tests.verify.scripts import CAST, spec
from worker.kinds.fill.planner import FillPlanner
from worker.kinds.fill.state import FillParams, FillState
from worker.proof.lean.records import ProverParams
from worker.tools.lean.reports import Command, Goal, LeanOutcome, Note, Outcomes, Sorry, Survey
from worker.tools.lean.verdict import Declaration, LeanVerdict

THEOREM = re.compile(r"theorem (\S+) : (\w+) := by\s+(.+)")


def _uses(goal, tactic, known):
    """The theorems that the tactic rests on, or None if it fails."""
    first, *names = tactic.removesuffix(" <;> assumption").split()
    works = {
        "sorry": True,
        "rfl": goal.startswith("Easy"),
        "use": set(names) <= set(known),
        "apply": [known.get(name) for name in names] == [goal],
    }
    return names if works.get(first) else None


def _commands(text, known, under=None):
    """`known` has each earlier theorem's goal, and `under` the open theorems that it is or rests on."""
    under = {} if under is None else under
    for found in THEOREM.finditer(text):
        name, goal, tactic = found.groups()
        fails = name in known or _uses(goal, tactic, known) is None
        error = Note(severity="error", line=1, column=0, text=f"`{tactic}` fails on {goal}")
        refuted = "it fails for n = 0" if goal.startswith("False") else None
        stated = Goal(text=f"⊢ {goal}", is_proof=True, key=goal, counterexample=refuted)
        hole = Sorry(start=found.start(3), stop=found.end(3), goals=(stated,))
        known[name] = goal
        rests_on = {each for used in tactic.split() for each in under.get(used, ())}
        under[name] = {name} if tactic == "sorry" else rests_on
        yield Command(
            start=found.start(),
            stop=found.end(),
            declared=(name,),
            notes=(error,) * fails,
            holes=(hole,) * (tactic == "sorry"),
            rests_on=sorted(rests_on),
        )


def _trial(text, known, under):
    if text.startswith("#check"):
        note = Note(severity="information", line=1, column=0, text=f"{text.split()[1]} : a type")
        return LeanOutcome(commands=(Command(start=0, stop=len(text), notes=(note,)),))
    return LeanOutcome(commands=tuple(_commands(text, dict(known), dict(under))))


def _gate(original, filled):
    if errors := [note.text for each in _commands(filled, {}) for note in each.errors] or "forged" in filled:
        return LeanVerdict(accepted=False, fault="solution", reason=f"It does not compile: {errors}")
    unproved = set()
    for name, _, tactic in THEOREM.findall(filled):
        if tactic == "sorry" or unproved.intersection(tactic.split()):
            unproved.add(name)
    declarations = tuple(
        Declaration(
            name=found[1],
            line=original.count("\n", 0, found.start()) + 1,
            flaw="rests on `sorry`" if found[1] in unproved else None,
        )
        for found in THEOREM.finditer(original)
    )
    return LeanVerdict(accepted=not unproved, declarations=declarations, lean_version="0")


def toy_lean(asked):
    if asked["task"] == "survey":
        holed = tuple(each for each in _commands(asked["source"], {}) if each.holes)
        return Survey(commands=holed, lean_version="0").stored()
    if asked["task"] == "filled":
        return _gate(asked["original"], asked["filled"]).stored()
    known, under, parts = {}, {}, []
    for part in asked["parts"]:
        assert not any(each.errors for each in _commands(part["text"], known, under)), part["text"]
        parts.append(tuple(_trial(trial["text"], known, under) for trial in part["trials"]))
    return Outcomes(parts=tuple(parts)).stored()


def proof(tactic, *lemmas):
    return f"<lemmas>\n{chr(10).join(lemmas)}\n</lemmas>\n<proof>{tactic}</proof>"


def sketch(*goals):
    """Leaves a lemma open for each goal, and uses them all."""
    lemmas = [f"theorem s{number} : {goal} := by sorry" for number, goal in enumerate(goals)]
    return proof(" ".join(["use", *(f"s{number}" for number in range(len(goals)))]), *lemmas)


def theorems(*goals):
    return "".join(f"theorem t{number} : {goal} := by\n  sorry\n\n" for number, goal in enumerate(goals))


class Fill:
    """A fill in memory. `proofs` and `sketches` hold each goal's replies in turn; after them, all fail."""

    def __init__(self, raw, proofs=None, sketches=None, /, *, lean=toy_lean, cast=CAST, seed=0, **prover):
        self.params = FillParams(name="File.lean", raw=raw, cast=cast, prover=ProverParams(**prover))
        self.replies, self.lean = {"proof": proofs or {}, "sketch": sketches or {}}, lean
        self.prompts = {}  # By kind of call and goal.
        self.inline = InlineRun(FillPlanner(spec(Kind.FILL, self.params)), self._answer, seed=seed)

    def _answer(self, job):
        if not isinstance(job, Call):
            return self.lean(job.arguments)
        prompt = job.request.messages[0].content
        kind, number = re.search(r"/(proof|sketch)-(\d+)", job.key).groups()
        goal = re.search(r"⊢ (.+)\n===== END GOAL AT THE HOLE", prompt)[1]
        self.prompts.setdefault((kind, goal), []).append(prompt)
        replies = self.replies[kind].get(goal, [])
        if "so a proof that uses one is refused" in prompt:
            replies = self.replies[kind].get(f"{goal} unaided", replies)
        return replies[int(number) - 1] if int(number) <= len(replies) else proof("stumble")

    def run(self):
        self.conclusion = self.inline.run()
        self.state = FillState(self.params, self.inline.results())
        return self

    @property
    def calls(self):
        return {" ".join(key): len(prompts) for key, prompts in self.prompts.items()}
