"""Trials in a Lean that stays running, and when that is started afresh."""

import random
import threading

import pytest

from models.errors import UserError
from tests.lean.bench import Run, trial
from tests.lean.light import LIGHT
from tests.verify.needs import lean
from worker.tools.lean import running
from worker.tools.lean.names import Names
from worker.tools.lean.reports import CLAIM, CLAIM_MARK, Step, Trial
from worker.tools.sandbox import runner
from worker.tools.sandbox.slots import Slots

FILE = f"{LIGHT}def double (n : Nat) := n + n\ntheorem later : double 1 = 2 := rfl\n"
GOOD = trial("theorem t : double 2 = 4 := rfl")
ENDLESS = "theorem t : True := by sleep 100000"


@pytest.fixture(autouse=True)
def starts(monkeypatch):
    """The Leans that have been started, on a machine with two slots."""
    lean()
    started, start = [], running.RunningLean.__init__
    monkeypatch.setattr(
        running.RunningLean, "__init__", lambda *given: (start(*given), started.append(given[0]))[0]
    )
    monkeypatch.setattr(runner, "SLOTS", Slots(2))
    yield started
    runner.SLOTS.end_idle()


def errors(outcome):
    assert outcome.steps, outcome.failure
    return [note.text for step in outcome.steps for command in step for note in command.errors]


def test_one_lean_serves_a_run_and_no_trial_sees_another(starts):
    run, other = Run(), f"{LIGHT}def double := 0\n"
    assert errors(*run.try_(FILE, GOOD)) == []
    assert "Unknown identifier `t`" in errors(*run.try_(FILE, trial("#check t")))[0]
    assert errors(*run.try_(FILE, trial("#check later"))) == []
    assert errors(*run.try_(FILE, trial("#check later"), before="theorem later"))
    assert errors(*run.try_(other, trial("example : double = 0 := rfl"))) == []
    assert errors(*run.try_(FILE, GOOD)) == []
    assert len(starts) == 1
    Run().try_(FILE, GOOD)
    assert len(starts) == 2


def test_what_is_forgotten_is_reached_again(monkeypatch):
    monkeypatch.setattr(running, "MAX_FILES", 1)
    monkeypatch.setattr(running, "MAX_STEPS", 2)
    run, chance = Run(), random.Random(27)
    for _ in range(40):
        size, more = chance.randrange(3), chance.randrange(3)
        file = f"{LIGHT}def a := {size}\n-- Between.\ndef b := 0\n"
        steps = trial(f"def c := a + {more}", f"example : c = {size + more} := rfl")
        assert errors(*run.try_(file, steps, before=chance.choice(["-- Between", "def b", None]))) == []


def test_a_step_may_have_no_command():
    empty, unclosed = Run().try_(FILE, trial("", " \n", "-- Nothing ∀.\n/- More. -/"), trial("/- On and on"))
    assert empty.steps == ((), (), ()) and "unterminated comment" in errors(unclosed)[0]


def test_a_trial_that_settles_its_hole_spares_the_rest():
    texts = [f"theorem t : double 2 = 4 := by {tactic}" for tactic in ("fail", "sorry", "rfl", "decide")]
    outcomes = Run().try_(FILE, *(trial(text, settles=(text.index("by"), len(text))) for text in texts))
    assert [each.skipped for each in outcomes] == [False, False, False, True]


def test_a_marked_hole_defines_its_claim():
    marked = f"theorem t (n : Nat) (h : n = 1) : double n = 3 := by subst h; sorry{CLAIM_MARK}"
    (outcome,) = Run().try_(FILE, trial(marked, f"example : {CLAIM} = (double 1 = 3) := rfl"))
    assert errors(outcome) == [] and outcome.steps[1][0].rests_on == ()


def test_an_unknown_name_gets_its_near_matches():
    helper = "theorem double_zero : double 0 = 0 := rfl"
    uses = ["example := @Eq.sym", "example := double_zro", "example (h : 1 = 1) := h.tran h"]
    near = Run().try_(FILE, trial(helper, *uses))[0].near
    assert near["double_zro"][0] == "double_zero : double 0 = 0"
    assert [near[name][0].partition(".{")[0] for name in ("Eq.sym", "Eq.tran")] == ["Eq.symm", "Eq.trans"]


def test_lean_starts_afresh_after_a_time_out_or_a_crash(starts):
    run = Run()
    late, after = run.try_(FILE, trial(ENDLESS, seconds=1), GOOD)
    assert late.failure == "Lean was stopped after 1 seconds." and errors(after) == []
    starts[-1]._resident._sandbox.process.kill()
    starts[-1]._resident._sandbox.process.wait()
    assert errors(*run.try_(FILE, GOOD)) == [] and len(starts) == 3


def test_lean_starts_afresh_after_code_of_a_model_and_not_of_the_user(starts):
    run, macro = Run(), 'macro "easy" : tactic => `(tactic| rfl)'
    users = Trial(steps=[Step(text=macro), *trial("example : 1 = 1 := by easy").steps], seconds=120)
    assert errors(*run.try_("", users)) == []
    run.try_("", trial("open Nat in\nset_option maxRecDepth 99 in\nexample : 1 = 1 := by omega"))
    assert len(starts) == 1
    leave = trial('#eval IO.FS.writeFile "left" ""')
    look = trial('#eval System.FilePath.pathExists "left"', "#eval (IO.Process.exit 3 : IO Unit)")
    left, looked, crashed = run.try_("", leave, look.model_copy(update={"steps": look.steps[:1]}), look)
    assert errors(left) == [] and looked.steps[0][0].notes[0].text == "false"
    assert crashed.failure == "Lean crashed with exit code 3."


def test_a_stop_ends_a_trial(starts):
    run = Run()
    run.try_(FILE, GOOD)
    threading.Timer(0.1, run.stop.fire, ["enough"]).start()
    with pytest.raises(UserError, match="stopped"):
        run.try_(FILE, trial(ENDLESS), GOOD)
    assert not starts[0].is_fit()


def test_a_file_that_does_not_compile_here_fails_the_job():
    with pytest.raises(UserError, match=r"does not compile on this worker.*gone"):
        Run().try_(f"{LIGHT}def a : Nat := gone\n", GOOD)


def test_the_users_own_names_do_not_crowd_out_a_librarys():
    names = Names([("Library", ["List.set_perm", "Array.swap_perm"])], ())
    near = names.like("swap_perm", [f"Perm.mine{number}" for number in range(9)])
    assert {"List.set_perm", "Array.swap_perm"} <= set(near)
