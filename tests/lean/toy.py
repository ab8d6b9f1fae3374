"""A stand-in for Lean, for tests of the prover's rules. Its files are `theorem NAME : GOAL := by TACTIC`.

`rfl` proves a goal that begins with Easy, and one that begins with False has a counterexample. `use a b`
proves any goal from earlier theorems, and `apply a <;> assumption` one that `a` states. All else fails.
"""

import re
from decimal import Decimal

from models.billing.pricing import FREE, Rates, Tariff
from models.jobs import Call, Finished
from models.spec import Kind, ModelSpec
from producer.kinds.fill.findings import FillFindings
from tests.support.inline import InlineRun
from tests.verify.scripts import CAST, spec
from worker.kinds.fill.params import FillFile, FillParams
from worker.kinds.fill.planner import FillPlanner
from worker.kinds.fill.state import FillState
from worker.kinds.fill.workload import Workload
from worker.planning.contract import UNAFFORDABLE, Amendment
from worker.proof.lean.records import ProverParams
from worker.tools.lean.reports import (
    Command,
    Found,
    Goal,
    LeanOutcome,
    Note,
    Outcomes,
    Sorry,
    Survey,
    Surveys,
)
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


def _step(text, known, under):
    if text.startswith("#check"):
        note = Note(severity="information", line=1, column=0, text=f"{text.split()[1]} : a type")
        return (Command(start=0, stop=len(text), notes=(note,)),)
    return tuple(_commands(text, known, under))


def _trial(before, trial):
    known, under = {}, {}
    assert not any(each.errors for each in _commands(before, known, under)), before
    return LeanOutcome(steps=[_step(step["text"], known, under) for step in trial["steps"]])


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
        holed = {
            name: Survey(commands=[it for it in _commands(file["source"], {}) if it.holes], lean_version="0")
            for name, file in asked["files"].items()
        }
        return Surveys(files=holed).stored()
    if asked["task"] == "filled":
        return _gate(asked["original"], asked["filled"]).stored()
    if asked["task"] == "lookup":
        return Found(
            **{kind: [f"all on {it}" for it in asked[kind]] for kind in ("searches", "reads")}
        ).stored()
    source = asked["file"]["source"]
    parts = [[_trial(source[: part["place"]], each) for each in part["trials"]] for part in asked["parts"]]
    return Outcomes(parts=parts).stored()


def proof(tactic, *lemmas):
    return f"<lemmas>\n{chr(10).join(lemmas)}\n</lemmas>\n<proof>{tactic}</proof>"


def sketch(*goals):
    """Leaves a lemma open for each goal, and uses them all."""
    lemmas = [f"theorem s{number} : {goal} := by sorry" for number, goal in enumerate(goals)]
    return proof(" ".join(["use", *(f"s{number}" for number in range(len(goals)))]), *lemmas)


def theorems(*goals):
    return "".join(f"theorem t{number} : {goal} := by\n  sorry\n\n" for number, goal in enumerate(goals))


class Fill(InlineRun):
    """A fill in memory, of a text or of several files. Each goal gets its `replies` in turn, then wrong ones.

    With a `budget`, each call costs a dollar, and may cost a little more.
    """

    def __init__(self, files, replies=None, /, *, lean=toy_lean, seed=0, budget=None, **params):
        super().__init__(None, self._answer, seed=seed, funds=Decimal(budget or 0))
        files = [FillFile(name="File.lean", raw=files)] if isinstance(files, str) else files
        prover = {name: params.pop(name) for name in ProverParams.model_fields if name in params}
        self.replies, self.lean, self.priced = replies or {}, lean, budget is not None
        self.prompts = {}  # By goal, the last turn of each call.
        prover = ProverParams(**({} if self.priced else {"attempts": 12}) | prover)
        self.params = FillParams(
            **{"name": "File.lean", "files": files, "cast": CAST, "prover": prover} | params
        )

    def _answer(self, job):
        if not isinstance(job, Call):
            return self.lean(job.arguments)
        if self.priced and self.funds < 1:
            return Finished(failure=UNAFFORDABLE)
        messages = job.request.messages
        found = re.search(r"⊢ ([^\n]+)\n===== END GOAL AT THE HOLE", messages[0].content)
        asked = self.prompts.setdefault(goal := found[1] if found else "judge", [])
        asked.append(messages[-1].content)
        turn = len(messages) // 2 if found else len(asked) - 1
        return [*self.replies.get(goal, [])[turn:], proof("stumble")][0]

    def _finish(self, job):
        ended = super()._finish(job)
        cost = Decimal(self.priced and bool(ended.model))
        self.funds -= cost
        return ended.model_copy(update={"usd": cost})

    def _plan(self, params):
        tariff = Tariff.flat(Rates(miss=Decimal(0), output=Decimal(1001))) if self.priced else FREE
        sizes = {"efforts": ["off", "high"], "default_effort": "high", "context": 100_000, "max_output": 1000}
        model = ModelSpec(
            alias="m", name="m", api="deepseek", base_url="http://127.0.0.1", tariff=tariff, **sizes
        )
        self.params = params
        self.planner = FillPlanner(spec(Kind.FILL, params).model_copy(update={"models": {"m": model}}))

    def run(self, **changes):
        """Runs it, or resumes it with these changes."""
        self._plan(self.params.model_copy(update=changes))
        if self.params.surveys is None:
            self.play(self.planner.review(self))
            if isinstance(step := self.planner.review(self), Amendment):
                self._plan(FillParams.model_validate(step.params))
        self.conclusion = super().run()
        self.state = FillState(Workload(self.params), self.results())
        self.found = FillFindings(self.state)
        return self

    def add_budget(self, dollars):
        self.funds += dollars
        revived = [key for key, done in self.done.items() if any(job.failure for job in done.values())]
        for key in revived:
            self.done[key] = {name: job for name, job in self.done[key].items() if not job.failure}
        self.play([self.lanes[key] for key in revived])
        return self.run()

    @property
    def calls(self):
        return {goal: len(prompts) for goal, prompts in self.prompts.items()}

    @property
    def statuses(self):
        return [each.status for each in self.found.holes]
