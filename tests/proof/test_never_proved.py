"""A false proof, auditors who pass it, and one thing that shows it false, on the real engine.

That is a hunter's true counterexample, or the proof's own program. Whatever else fails, the outcome is never
`proved`. The database, the worker, HTTP and `retry` are the real ones. Only the model and the sandbox's
answers are scripted.
"""

import random
import re
from dataclasses import replace
from decimal import Decimal

import pytest

from models.spec import Kind, RunSpec
from models.store import runs
from producer.kinds.search.stored import state_of
from producer.simulator.provider import Fault
from producer.simulator.script import ScriptedReply
from tests.engine.rig import TERMS, Rig
from tests.proof import stage
from tests.proof.stage import NO_SANDBOX, PASS, PROMPTS, RAN, USUAL, attack, crash, fail
from worker.kinds.search.evidence import result_of
from worker.tools import Tool
from worker.tools.sandbox import python

# Explorers alone; a first attempt whose repairs keep the refuted lemma; one whose repairs reword it; and a
# proof by a program that fails, or decides nothing.
PLOTS = ("explorers", "kept", "reworded", "computed")
SEEDS = range(12)
FALSE_CHECK = "assert all(prime(n * n + n + 41) for n in range(99))"
EMPTY_CHECKS = ("print('All cases hold.')", "holds = True\nassert holds\nprint(holds)")
TOO_LONG = " Let me think again." * 400  # Runs past the output cap, so that the reply is cut off.
LEMMA = "name: L\nstatement: Every n^2 + n + 41 is prime.\nproof: It is for n up to 39."
TOOL_FAULTS = [
    *(RAN | {"exit_code": None, "stdout": "", "limit": limit} for limit in ("time", "memory", "output")),
    RAN | {"exit_code": None, "stdout": "", "limit": "stopped"},
    RAN | {"exit_code": 137, "stdout": ""},
    crash("MemoryError"),
    crash("ModuleNotFoundError: No module named 'scipy'"),
    NO_SANDBOX,
    {"ran": "perhaps"},
    OSError("the sandbox fell over"),
]


class World:
    """One search's model and sandbox. A mishap follows from the seed, the question and its repeats."""

    def __init__(self, seed):
        self.seed, self.calm, self.hunted, self.programs = seed, False, None, 0
        dice = random.Random(seed)
        self.plot = PLOTS[seed % len(PLOTS)]
        self.target = "L" if self.plot == "reworded" else dice.choice(["STATEMENT", "L"])
        good = attack(
            self.target, f"world = {seed}\nassert (40 * 40 + 40 + 41) % 41 == 0 <= world\nprint('REFUTED')"
        )
        self.hunt = good + dice.choice(["", "", "<counterexample>target: line 1</counterexample>", TOO_LONG])
        if self.plot == "computed":
            self.hunt, self.hunted = USUAL["hunter"], "nothing"
        self.chance = dice.choice([0.4, 0.7])
        # The dearer the model, the sooner a run that winds down cannot pay for a check.
        self.budget = Decimal(dice.choice(["0.012", "0.02", "9", "9", "9", "9"]))

    def answer(self, asked):
        task = re.search("# Your task: (.*)", asked.prompt)[1]
        dice = random.Random(f"{self.seed} {asked.repeat} {asked.prompt}")
        follow_up = re.search("# Follow-up", asked.prompt)
        if "hunt for" in task and not follow_up:
            # Only the first hunt finds it. Later ones, on the same lemma, find nothing.
            self.hunted = self.hunted or asked.prompt
            return ScriptedReply(self.hunt if asked.prompt == self.hunted else USUAL["hunter"])
        text = self._honest(task, asked.prompt, dice)
        if self.calm or not self.hunted or dice.random() > self.chance:
            return ScriptedReply(text)
        mishap = dice.choice(
            [Fault("400"), Fault("400"), "", "NOTHING", text[: len(text) // 2], TOO_LONG + text]
        )
        if isinstance(mishap, Fault):
            raise mishap
        return ScriptedReply(mishap)

    def _honest(self, task, prompt, dice):
        if "hunt for" in task:
            return self.hunt
        if "check a certificate" in task:
            return stage.VALID
        if "check an objection" in task:
            return stage.DISMISSED
        if "check an earlier counterexample" in task:
            return stage.UPHELD
        if "audit a written" in task:
            # An auditor may doubt the true counterexample, but none sees the flaw in the proof.
            return fail() if "complete disproof" in prompt and not self.calm and dice.random() < 0.6 else PASS
        if "<claim>" in prompt:
            return self._work(prompt, dice)
        return USUAL["statement"] + USUAL["manager"]

    def _work(self, prompt, dice):
        lemma, argument = f"<lemma>{LEMMA}</lemma>", f"By L, draft {dice.random()}."
        if self.plot == "computed":
            return stage.work(argument, stage.computation(dice.choice([FALSE_CHECK, *EMPTY_CHECKS])))
        if self.plot == "reworded" and re.search("You are route [^X]", prompt):
            return stage.GIVES_UP  # Nobody could know its lemma for the refuted one.
        if self.plot == "reworded" and self.hunted:
            lemma = lemma.replace("Every", f"In wording {dice.random()}, every")
        return stage.work(argument, lemma)

    def execute(self, arguments):
        if arguments.get("survey"):
            return RAN
        honest = crash("AssertionError") if arguments["code"] == FALSE_CHECK else RAN
        self.programs += 1
        dice = random.Random(f"{self.seed} {self.programs}")
        ending = honest if self.calm or dice.random() > self.chance else dice.choice(TOOL_FAULTS)
        if isinstance(ending, Exception):
            raise ending
        return ending


@pytest.fixture
def rig(tmp_path):
    rig = Rig(f"sqlite:///{tmp_path}/runs.db")
    yield rig
    rig.close()


def submit(rig, model, world):
    shape = {"explorers": 1, "rounds": 1, "repairs": 1}
    shape = {"explorers": 2, "direct": False, "repairs": 0} if world.plot == "explorers" else shape
    params = stage.submitted(problem=f"Prove claim {world.seed}.", final_auditors=2, **shape)
    spec = RunSpec(
        kind=Kind.SEARCH, models={"m": model}, prompts=PROMPTS, params=params.stored(), tools=("python",)
    )
    run_id = f"{runs.new_id()}-{world.seed}"
    with rig.database.write() as tx:
        runs.create(tx, run_id, "false", spec, replace(TERMS, budget=world.budget, winds_down=True))
    return run_id


@pytest.mark.parametrize("seed", SEEDS)
def test_no_failure_lets_a_proof_that_was_shown_false_end_in_proved(rig, monkeypatch, seed):
    world = World(seed)
    monkeypatch.setattr(
        python, "TOOL", Tool(lambda: None, lambda arguments, _: world.execute(arguments), optional=True)
    )
    monkeypatch.setattr("worker.proof.roles.asker.Templates", lambda _: stage.TEMPLATES)  # Compiled once.
    model = rig.model(rig.serve(world.answer), "m", price={"hit": "1", "miss": "1", "output": "1"})
    rig.node()

    def never_proved(run):
        assert run.state != "failed", run.reason
        assert world.hunted or not state_of(run).panels
        assert "proved" not in (run.outcome, result_of(state_of(run)).outcome)
        return run

    run = never_proved(rig.stopped(submit(rig, model, world)))
    longer = run.spec.model_copy(
        update={"params": run.spec.params | {"rounds": run.spec.params["rounds"] + 1}}
    )
    never_proved(rig.resume(run.id, longer, budget=Decimal(9)))
    never_proved(rig.resume(run.id, retry_failed=True))

    world.calm = True
    run = never_proved(rig.resume(run.id, retry_failed=True))
    assert run.state == "done"
    if world.plot == "computed":
        assert not state_of(run).examinations
    else:
        assert run.outcome == "disproved" or run.result["in_the_way"]
    assert [each for each in run.result["in_the_way"] if each["unfinished"]] == []
    assert rig.sql("SELECT job_id FROM calls WHERE cost > 0 GROUP BY job_id HAVING count(*) > 1") == []
