"""Whole runs on the real engine and sandbox."""

import shutil
import subprocess
import sys
from decimal import Decimal

import pytest
from rich.console import Console

from models.errors import UserError
from models.store import runs
from producer.kinds.optimize.files import write_best
from producer.kinds.optimize.hooks import HOOKS
from producer.kinds.optimize.page import findings
from producer.report.rendering import scratch_folder
from producer.simulator.optimize import script
from producer.simulator.script import ScriptedReply
from tests.engine.rig import TIGHT, Rig
from tests.optimize.support import AT_MOST_100, EXAMPLES, found, reply, resume, saying, start
from tests.support.needs import wait_for
from tests.support.served import Turnstile
from tests.verify.needs import sandbox
from worker.engine.admission import Admission
from worker.engine.plans import Plans
from worker.proof.roles.setup import Lab


def in_turn(*programs):
    left = iter(programs)
    return lambda asked: ScriptedReply(reply(next(left)))


@pytest.fixture
def engine(tmp_path, sqlite_template):
    sandbox()
    rig = Rig(f"sqlite:///{shutil.copy(sqlite_template, tmp_path / 'proofmill.db')}")
    yield rig
    rig.close()


def test_the_best_object_keeps_its_digits_and_no_job_holds_it(engine, tmp_path):
    printed = '{"x":0.10000000000000000000010,  "note": "<b>kept</b>"}'
    verifier = "def score(data):\n    return data.pop('x')\n"
    model = engine.model(engine.serve(saying(f"print({printed!r}.replace('kept', 'KE' + 'PT'))")))
    engine.node()
    run = engine.stopped(start(engine, model, verifier=verifier, rounds=1, material={"start": '{"x": 0.1}'}))
    write_best(run, tmp_path)
    best = found(engine, run.id).fields()["best"]
    assert (run.outcome, best["score"]) == ("found", "0.1000000000000000000001")
    assert (tmp_path / "best.json").read_text() == printed.replace("kept", "KEPT") + "\n"
    assert "'KE' + 'PT'" in (tmp_path / "best.py").read_text()
    command = [sys.executable, *best["verify"].split()[1:]]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == best["score"] + "\n"
    assert not engine.sql("SELECT id FROM jobs WHERE payload GLOB '*KEPT*' OR ending GLOB '*KEPT*'")
    with scratch_folder() as folder:
        page = findings(run, folder)
    assert "&lt;b&gt;KEPT" in page and "against dollars" in page and "against time" in page
    assert not any(word in page.lower() for word in ("optimal", "record"))


def test_a_start_that_the_verifier_rejects_costs_nothing(engine):
    server = engine.serve(saying("print(1)"))
    engine.node()
    run = engine.stopped(start(engine, engine.model(server), material={"start": "101"}))
    assert (run.state, server.requests) == ("failed", []) and "assert data <= 100" in run.reason


def test_at_the_cap_it_ends_with_its_best_and_a_larger_one_goes_on(engine):
    server = engine.serve(in_turn("print(1)", "print(2)"))
    engine.node()
    terms = {"budget": TIGHT + Decimal("0.005")}
    run = engine.stopped(start(engine, engine.model(server), terms, rounds=1, reruns=2))
    assert (run.state, found(engine, run.id).best.score, len(server.requests)) == ("done", "1", 1)
    assert (
        "budget" in run.reason
        and float(found(engine, run.id).next_step().split("--budget ")[1]) > run.terms.budget
    )
    # No rerun kept the call waiting that could not be paid for.
    assert [stage.standings[0].runs for stage in found(engine, run.id).state.stages] == [1, 2]
    assert "1 round" in resume(engine, run.id, {"budget": Decimal(5)}).reason
    assert (found(engine, run.id).best.score, len(server.requests)) == ("2", 2)


def test_a_batch_brings_programs_too(engine):
    vendor = engine.vendor("anthropic", saying("print(4)"))
    model = engine.model(vendor, api="anthropic", deliveries={"batch": "0.5"})
    engine.node()
    run = engine.stopped(start(engine, model.model_copy(update={"patience": 86_400}), rounds=1))
    assert found(engine, run.id).best.score == "4"
    assert {call.delivery for call in engine.sql("SELECT delivery FROM calls")} == {"batch"}


def test_scores_of_two_verifiers_never_mix(engine, tmp_path):
    model = engine.model(engine.serve(in_turn("print(90)", "print(40)", "print(1)")))
    engine.node()
    run_id = engine.stopped(start(engine, model, explorers=1, rounds=1)).id
    (stricter := tmp_path / "check.py").write_text("def score(data):\n    assert data < 50\n    return data")
    write_best(resume(engine, run_id, verifier=stricter), tmp_path)
    assert [(tmp_path / name).read_text() for name in ("best.json", "best.v1.json")] == ["40\n", "90\n"]
    assert "rejects the best object" in found(engine, run_id).summary()[-1]
    stricter.write_text("def score(data):\n    return data - 1000")
    write_best(resume(engine, run_id, verifier=stricter), tmp_path)
    best = found(engine, run_id).best
    assert (best.score, best.program, (tmp_path / "best.py").read_text()) == ("-960", "v2-A1", "print(40)\n")


def test_an_attack_that_prints_nothing_is_not_counted_as_withstood(engine, tmp_path):
    draft = f"<verifier>{AT_MOST_100}</verifier><example>print(1)</example><direction>MAXIMIZE</direction>"
    attacks = (f"<attack>{reply(code, 'Too large.')}</attack>" for code in ("print(101)", "print(1 / 0)"))
    replies = iter((draft, "<report>Read.</report>" + "".join(attacks)))
    model = engine.model(engine.serve(lambda asked: ScriptedReply(next(replies))))
    engine.node()
    run = engine.stopped(start(engine, model, verifier=None))
    (console := Console(width=80, record=True)).print(HOOKS.closing(run))
    said = console.export_text()
    assert "hunter's 1 object, it accepted none" in said and "1 further attack printed no object" in said
    assert "2     assert data <= 100" in said
    page = findings(run, tmp_path)
    assert (page.count(">rejected<"), page.count(">not tried<")) == (1, 1)


def test_a_target_that_is_reached_takes_no_hint(engine):
    engine.node()
    run = engine.stopped(start(engine, engine.model(engine.serve()), target="5", material={"start": "5"}))
    assert (run.outcome, run.totals().calls) == ("reached", 0)
    with pytest.raises(UserError, match="another --target"):
        resume(engine, run.id, hints=["More."])


def test_each_core_gets_one_program_and_a_fresh_one_goes_before_any_rerun(engine, monkeypatch):
    monkeypatch.setattr("worker.engine.heartbeat.CORES", 1)
    waits = "import json, time\nif json.load(open('best.json')): time.sleep(999)\nprint(1)"
    gate = Turnstile(last := Turnstile(saying(waits), free=2), free=1)  # The third explorer never answers.
    model, nodes = engine.model(engine.serve(gate)), [engine.node(), engine.node()]
    run_id = start(engine, model, explorers=3, reruns=8, lab=Lab(seconds=999))

    def programs(state):
        sql = "SELECT role, worker FROM jobs WHERE state = :state AND role IN ('candidate', 'rerun')"
        return engine.sql(sql, state=state)

    wait_for(lambda: sorted(programs("running")) == sorted(("rerun", node.id) for node in nodes))
    gate.open()
    wait_for(lambda: ("candidate", None) in programs("waiting"))
    with engine.database.read() as tx:
        assert "every core is busy" in Admission(tx, Plans(), engine.settings, explaining=True).holds[run_id]
    for running in nodes[0].running_jobs.now():
        running.stop.fire("its worker was interrupted")
    wait_for(lambda: ("candidate", nodes[0].id) in programs("running"))
    assert found(engine, run_id).best.score == "1"
    with engine.database.write() as tx:
        runs.cancel(tx, run_id)
    last.open()


def test_the_command_from_a_drafted_verifier_to_a_killed_worker(cli, serve):
    sandbox()
    gate = Turnstile(script, free=5)  # Two drafts, two hunts, and one of two explorers.
    serve(gate)
    flags = ("--model", "mine", "--explorers", 2, "--rounds", 1, "--reruns", 1, "--json")
    paused = cli("optimize", EXAMPLES / "girth5.md", *flags)
    folder = cli.folder / "results" / paused.json["run"]
    assert (paused.code, paused.json["best"], (folder / "verifier.py").exists()) == (4, None, False)

    draft = folder / paused.json["draft"]["file"]
    draft.write_text(draft.read_text() + "# Mine.\n")
    assert "You have edited" in cli("resume", "--approve").err
    assert cli("resume", "--verifier", draft, "--detach").code == 0
    wait_for(lambda: (folder / "best.json").exists())
    cli.kill_stack()
    edges = (folder / "best.json").read_text().count("]") - 1

    gate.open()
    done = cli("resume", "--json")
    assert (done.code, done.json["outcome"]) == (0, "found") and int(done.json["best"]["score"]) >= edges > 20
    assert (folder / "verifier.py").read_text().endswith("# Mine.\n")
