"""A paper's audit on the real engine: what falls with a fault, and what `--from` buys again."""

import json
import re
from pathlib import Path

import pytest

from benchmarks.harness.paper import long_paper
from models.config.file import Config
from models.errors import UserError
from producer.context import Context
from producer.kinds.audit.hooks import HOOKS
from producer.kinds.audit.page import findings
from producer.kinds.audit.paper.drafting import draft_paper
from producer.kinds.audit.referees import RefereeFlags, engage
from producer.kinds.audit.single.drafting import draft_single
from producer.kinds.roles.casting import choose
from producer.run_options import Endpoint, RunOptions
from producer.runs import launch
from producer.simulator import paper as scripted
from producer.simulator.script import ScriptedReply
from producer.text.terminal import console
from tests.papers.writing import claim, latex, proof
from tests.support.needs import ROOT
from tests.support.served import Turnstile
from tests.verify.scripts import FATAL, NOTHING_FOUND, PASS, counterexample, fail
from worker.kinds import planner_for

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

DEFINITION = "\\begin{definition} A set is \\emph{thin} if it is finite. \\end{definition}\n"
PAPER = latex(
    DEFINITION
    + claim("main", "Main.", "theorem")
    + claim("base", "No thin set is large.")
    + proof("Easy.")
    + claim("step", r"Step in $\R$.")
    + proof("By Lemma~\\ref{base}.\n% A comment.\nWRONG")
    + claim("apart", "Apart.")
    + proof("Easy too.")
    + proof(r"By Lemma~\ref{step}.", r"[Proof of Theorem~\ref{main}]"),
    r"\newcommand{\R}{\mathbb R}",
)


def referee(asked):
    """Reads the capitals in the proof."""
    text = "\n".join(re.findall(r"^\d+\| .*", asked.prompt, re.M))
    if "task: hunt" in asked.prompt:
        return ScriptedReply(NOTHING_FOUND)
    if "task: check an objection" in asked.prompt:
        return ScriptedReply(FATAL)
    if wrong := re.search(r"^(\d+)\| WRONG", text, re.M):
        return ScriptedReply(fail(wrong[1], f"See line {wrong[1]}. <script>"))
    if "MUMBLE" in text and asked.repeat == 0 and "Keep to this form" not in asked.prompt:
        return ScriptedReply("Hm.")
    return ScriptedReply("<doubted>Smith's bound</doubted>" * ("SMITH" in text) + PASS)


class Desk:
    def __init__(self, rig, script):
        self.rig, self.server = rig, rig.serve(script)
        entry = {"api": "deepseek", "base_url": self.server.url, "free": True}
        self.context = Context(rig.settings, Config.model_validate({"models": {"mine": entry}}))
        rig.node()

    def referees(self, **flags):
        flags = RefereeFlags(**{"final_auditors": 1} | flags)
        return engage(self.context, flags, choose(self.context, model="mine"), Endpoint())

    def draft(self, text, label=None, earlier=None, **flags):
        Path("p.tex").write_text(text)
        return draft_paper(self.referees(**flags), Path("p.tex"), label, earlier)

    def run(self, draft):
        self.server.requests.clear()
        return self.rig.stopped(launch.start(self.context, draft, RunOptions(detach=True)).id)

    def audit(self, *arguments, **options):
        return self.run(self.draft(*arguments, **options))


@pytest.fixture
def desk(rig, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("worker.engine.plans.planner_for", planner_for)
    return Desk(rig, lambda asked: scripted.script(asked) or referee(asked))


def results(run):
    return {each["label"]: each for each in HOOKS.fields(run)["results"]}


def outcomes(run):
    return {label: each["outcome"] for label, each in results(run).items()}


def bought(run):
    return {label for label in run.totals_by("route") if label}


def test_a_gap_is_placed_and_takes_down_what_rests_on_it(desk, tmp_path):
    run = desk.audit(PAPER)
    assert (run.outcome, HOOKS.exit_code(run)) == ("rejected", 3)
    assert outcomes(run) == {"main": "unsupported", "base": "passed", "step": "rejected", "apart": "passed"}
    step, line = results(run)["step"], PAPER.split("\n").index("WRONG") + 1
    assert [(gap["file"], gap["lines"]) for gap in step["gaps"]] == [("p.tex", [line, line])]
    assert step["gaps"][0]["text"].startswith(f"See line 3 [p.tex:{line}].")
    assert (step["uses"], step["falls_with_it"]) == (["base"], ["main"])
    assert results(run)["main"]["blocked_by"] == ["step"]

    HOOKS.write(run, tmp_path)
    assert json.loads((tmp_path / "audit.json").read_text())["gaps"][0]["result"] == "step"
    assert f"### p.tex:{line}: error" in (tmp_path / "audit.md").read_text()
    page = findings(run, tmp_path)
    assert "<script>" not in page
    assert set(re.findall(r'href="#(result-\d)"', page)) == set(re.findall(r'id="(result-\d)"', page))
    assert (tmp_path / "plots" / "results.svg").read_text().count("<a ") == 4


def test_only_what_auditors_would_see_differently_is_bought_again(desk, tmp_path):
    first = desk.audit(PAPER)

    def owed(text, **flags):
        planned = desk.draft(text, earlier=first, **flags).estimate.extra["results"]
        return {each["label"] for each in planned if not each["reused"]}

    assert owed(PAPER.replace("A comment", "Another")) == set()
    assert owed(PAPER.replace("Easy.", "Quite easy.")) == {"base"}
    assert owed(PAPER.replace("is large", "is huge")) == {"base", "step"}
    assert owed(PAPER.replace("is finite", "is countable")) == {"base", "step"}
    assert owed(PAPER.replace("mathbb R", "mathbb Q")) == {"step", "main"}
    (tmp_path / "cited.md").write_text("A theorem.")
    everything = {"main", "base", "step", "apart"}
    assert owed(PAPER, references=[tmp_path / "cited.md"]) == owed(PAPER, subject="analysis") == everything
    (prompts := tmp_path / "prompts").mkdir()
    (prompts / "lean_goal.j2").write_text("No auditor sees this.")
    assert owed(PAPER, prompts=prompts) == set()
    (prompts / "sandbox.j2").write_text("The hunter's prompt includes this.")
    assert owed(PAPER, prompts=prompts) == everything

    moved = desk.audit("% Two more\n% lines.\n" + PAPER, earlier=first)
    assert (moved.outcome, moved.simulated, desk.server.requests) == ("rejected", True, [])
    assert results(moved)["step"]["gaps"][0]["lines"][0] == PAPER.split("\n").index("WRONG") + 3

    repaired = desk.audit(PAPER.replace("WRONG", "Right."), "step", earlier=moved)
    assert (outcomes(repaired), bought(repaired)) == ({"base": "passed", "step": "passed"}, {"step"})
    whole = desk.audit(PAPER.replace("WRONG", "Right."), earlier=repaired)
    assert (whole.outcome, desk.server.requests) == ("passed", [])
    assert desk.audit(PAPER, earlier=whole).outcome == "rejected"
    assert desk.server.requests == []


def test_a_panel_grows_but_never_shrinks_and_unfinished_checks_are_made_again(desk):
    text = latex(claim("a", "Alpha.") + proof("MUMBLE"))
    first = desk.audit(text)
    assert first.outcome == "inconclusive"
    second = desk.audit(text, earlier=first)
    assert (second.outcome, list(second.totals_by("role"))) == ("passed", ["final-auditor"])
    third = desk.audit(text, earlier=second, final_auditors=2)
    assert len(results(third)["a"]["auditors"]) == 2
    assert len(results(desk.audit(text, earlier=third))["a"]["auditors"]) == 2


@pytest.mark.parametrize(
    ("beneath", "outcome", "standings"),
    [
        (claim("a", "Alpha.") + proof(r"By \ref{top}."), "rejected", ["circular", "circular"]),
        (claim("a", "Alpha."), "inconclusive", ["unproved", "unsupported"]),
        (claim("a", "Alpha.", "conjecture"), "inconclusive", ["unproved", "unsupported"]),
        (claim("a", "Alpha.") + proof("By SMITH."), "inconclusive", ["conditional", "conditional"]),
        (claim("a", "Alpha.", title=r"[\cite{euler}]"), "passed", ["cited", "passed"]),
    ],
)
def test_auditors_who_pass_everything_do_not_make_a_paper_sound(desk, tmp_path, beneath, outcome, standings):
    run = desk.audit(latex(beneath + claim("top", "Top.", "theorem") + proof(r"By \ref{a}.")))
    assert (run.outcome, list(outcomes(run).values())) == (outcome, standings)
    assert HOOKS.fields(run)["conditional"] == [{"name": "Smith's bound"}] * ("SMITH" in beneath)
    assert standings[1] in findings(run, tmp_path)


def test_a_counterexample_to_a_question_is_checked_against_the_answer(rig, desk):
    def agreeing(asked):
        if "task: hunt" in asked.prompt:
            return ScriptedReply(counterexample("STATEMENT", program=""))
        if "task: check a certificate" in asked.prompt:
            ruling = "INVALID" if "No: take 3." in asked.prompt else "VALID"
            return ScriptedReply(f"<reason>Compared.</reason><ruling>{ruling}</ruling>")
        return ScriptedReply(PASS)

    desk, answer = Desk(rig, agreeing), proof("No: take 3.")
    question = claim("q", "Is $n^2 = 2n$?", "problem") + answer
    run = desk.audit(latex(question + claim("a", "Always $n^2 = 2n$.") + answer))
    assert outcomes(run) == {"q": "passed", "a": "inconclusive"}
    user = desk.draft(latex(question + claim("a", "Alpha.") + proof(r"By \ref{q}.")))
    assert "No answer to it may be assumed" in user.estimate.extra["results"][1]["problem"]


def test_minor_gaps_are_listed_and_fail_nothing(rig, desk, tmp_path):
    slip = f"<gap>lines: 2\nkind: error\nseverity: minor\nobjection: A misprint.</gap>{PASS}"
    desk = Desk(rig, lambda asked: ScriptedReply(NOTHING_FOUND if "task: hunt" in asked.prompt else slip))
    run = desk.audit(latex(claim("a", "Alpha.") + proof("Easy.")))
    with (out := console()).capture() as shown:
        out.print(HOOKS.closing(run))
    assert (run.outcome, "p.tex:8: error (minor" in shown.get()) == ("passed", True)
    assert "Minor gaps in the other results: 1" in findings(run, tmp_path)


def test_a_run_shows_while_unfinished_and_retry_makes_only_the_unfinished_check(rig, desk, tmp_path):
    desk = Desk(rig, turnstile := Turnstile(referee))
    draft = desk.draft(PAPER.replace("WRONG", "MUMBLE"))
    run = launch.start(desk.context, draft, RunOptions(detach=True))
    assert set(outcomes(run).values()) == {None}
    assert "4 unfinished" in findings(run, tmp_path)
    with pytest.raises(UserError, match="still running"):
        desk.draft(PAPER, earlier=run)
    turnstile.open()
    assert outcomes(rig.stopped(run.id))["step"] == "inconclusive"
    desk.server.requests.clear()
    assert (rig.resume(run.id, retry_failed=True).outcome, len(desk.server.requests)) == ("passed", 1)


def test_a_paper_that_marks_nothing_is_one_text(desk):
    run = desk.audit("We show that 1 = 2.\nWRONG\n")
    assert outcomes(run) == {"whole text": "rejected"}
    assert results(run)["whole text"]["gaps"][0]["lines"] == [2, 2]


def test_every_role_reads_the_references_of_one_proof(desk):
    for name, text in {"problem.md": "P", "proof.md": "WRONG", "cited.md": "SOURCE TEXT"}.items():
        Path(name).write_text(text)
    referees = desk.referees(references=[Path("cited.md")])
    run = desk.run(draft_single(referees, Path("problem.md"), Path("proof.md"), None, disproof=False))
    assert ["SOURCE TEXT" in json.dumps(each) for each in desk.server.requests] == [True] * 3
    with pytest.raises(UserError, match="needs a run of `producer audit PAPER`"):
        desk.draft(PAPER, earlier=run)


def test_simulated_verdicts_do_not_pass_for_another_models(rig, desk):
    run = desk.audit("Nothing is wrong here.")
    with pytest.raises(UserError, match="was simulated"):
        Desk(rig, referee).draft("Nothing is wrong here.", earlier=run)


def test_the_simulator_knows_the_example_and_its_repair(rig, desk):
    example = (ROOT / "examples" / "paper.tex").read_text()
    desk = Desk(rig, scripted.script)
    first = desk.audit(example)
    assert results(first)["lem:coprime"]["falls_with_it"] == ["thm:main", "cor:euclid"]
    wrong, right = re.search(r"(.*)\n% To repair the line above, write: (.*)", example).groups()
    assert results(first)["lem:coprime"]["gaps"][0]["lines"][0] == example.split("\n").index(wrong) + 1
    second = desk.audit(example.replace(wrong, right), earlier=first)
    assert (second.outcome, bought(second)) == ("passed", {"lem:coprime"})


def test_no_prompt_grows_with_the_paper(desk):
    def longest(size):
        planned = desk.draft(long_paper(size)).estimate.extra["results"]
        assert len(planned) == size
        return max(len(each["problem"] + each["proof"]) for each in planned)

    assert longest(120) < 1.1 * longest(30)


def test_one_proof_does_not_pass_on_a_result_that_nobody_confirmed(desk):
    Path("problem.md").write_text("P")
    Path("proof.md").write_text("By SMITH.")
    run = desk.run(draft_single(desk.referees(), Path("problem.md"), Path("proof.md"), None, disproof=False))
    assert (run.outcome, HOOKS.exit_code(run)) == ("inconclusive", 3)
    assert HOOKS.fields(run)["conditional"] == [{"name": "Smith's bound"}]
