"""What `--from` buys again after an edit, and which objections it hands on."""

import pytest

from models.errors import UserError
from producer.simulator.script import passage
from tests.papers.desk import DISMISSED, PAPER, REST, bought, key_of, outcomes, results, standing
from tests.papers.writing import claim, latex, proof
from tests.verify.scripts import PASS, counterexample, fail

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


EVERYTHING = {"main", "base", "step", "apart", REST}


def test_code_sets_the_floor(desk, tmp_path):
    text = PAPER.replace("Easy.", "Easy. RELIES thin").replace("Easy too.", "BORROWS base")
    first = desk.audit(text)

    def owed(new, **flags):
        planned = desk.draft(new, earlier=first, **flags).estimate.extra
        return {each["label"] for each in (*planned["results"], *planned["passages"]) if not each["reused"]}

    assert owed(text.replace("A comment", "Another")) == set()
    assert owed(text.replace("WRONG", "Right.")) == {"step"}
    assert owed(text.replace("Easy.", "Quite easy.")) == {"base", "apart"}
    assert owed(text.replace("is large", "is huge")) == {"base", "step", "apart"}
    assert owed(text.replace("is finite", "is countable")) == {"base", REST}
    assert owed(text.replace("mathbb R", "mathbb Q")) == {"step", "main"}
    assert owed(text.replace("are countable", "are finite")) == {REST}
    (tmp_path / "cited.md").write_text("A theorem.")
    assert owed(text, references=[tmp_path / "cited.md"]) == owed(text, subject="analysis") == EVERYTHING
    (prompts := tmp_path / "prompts").mkdir()
    (prompts / "lean_prover.j2").write_text("No auditor sees this.")
    assert owed(text, prompts=prompts) == set()
    (prompts / "sandbox.j2").write_text("The hunter's prompt includes this.")
    assert owed(text, prompts=prompts) == EVERYTHING


@pytest.mark.parametrize(
    ("answer", "more"),
    [
        ("<affected>NONE</affected>", set()),
        ("<affected>{apart}</affected>", {"apart"}),
        ("<affected>**all**</affected>", EVERYTHING),
        ("<affected>None but {apart}</affected>", EVERYTHING),
        ("<affected>NONE</affected> Or perhaps the theorem.", EVERYTHING),
        ("I think nothing.", EVERYTHING),
    ],
)
def test_a_model_reads_a_change_outside_proofs_and_can_only_add(desk, answer, more):
    first = desk.audit(PAPER, final_auditors=1)
    desk.replies["say"] = lambda asked: answer.format(apart=key_of("apart", asked.prompt))
    second = desk.audit(PAPER.replace("are countable", "are finite"), earlier=first, final_auditors=1)
    assert bought(second) == {REST} | more
    assert "-Throughout, sets are countable.\n+Throughout, sets are finite." in desk.prompts("say")[0]
    assert "Easy too" not in passage("LINES TO MAP", desk.prompts("map")[0])


def test_an_edit_inside_a_proof_needs_no_mapper_and_no_edit_needs_nothing(desk):
    first = desk.audit(PAPER)
    moved = desk.audit("% Two more\n% lines.\n" + PAPER, earlier=first)
    assert (moved.outcome, moved.simulated, desk.asked) == ("rejected", True, [])
    assert results(moved)["step"]["gaps"][0]["lines"][0] == PAPER.split("\n").index("WRONG") + 3

    repaired = desk.audit(PAPER.replace("WRONG", "Right."), "step", earlier=moved)
    assert (outcomes(repaired), bought(repaired)) == ({"base": "passed", "step": "passed"}, {"step"})
    assert not desk.prompts("map") + desk.prompts("say")
    assert all(
        "See line 6" in passage("EARLIER OBJECTIONS", each) for each in desk.prompts("audit a written")
    )
    whole = desk.audit(PAPER.replace("WRONG", "Right."), earlier=repaired)
    assert (whole.outcome, bought(whole)) == ("passed", set())
    assert (desk.audit(PAPER, earlier=whole).outcome, desk.asked) == ("rejected", [])


@pytest.mark.parametrize(
    "edit",
    [
        ("is large", "is huge"),
        ("By Lemma~\\ref{base}.", "First this.\nThen Lemma~\\ref{base}."),
        ("Step in", "Step\nin"),
    ],
)
def test_an_objection_to_unchanged_lines_stands_until_a_check_clears_it(desk, edit):
    first, text = desk.audit(PAPER), PAPER.replace(*edit)
    desk.replies["audit a written"] = PASS  # Fresh auditors miss it.
    second = desk.audit(text, earlier=first)
    [gap] = results(second)["step"]["gaps"]
    assert (second.outcome, gap["id"], gap["lines"][0]) == (
        "rejected",
        *standing(first),
        text.split("\n").index("WRONG") + 1,
    )
    desk.replies["check an objection"] = DISMISSED
    third = desk.audit(text, earlier=first)
    assert (third.outcome, desk.audit(text, earlier=third).outcome, desk.asked) == ("passed", "passed", [])


def test_a_counterexample_to_an_unchanged_statement_outlives_a_new_proof(desk):
    text = latex(claim("a", "Always $n^2 = 2n$.") + proof("Easy."))
    valid = "<reason>It is.</reason><ruling>VALID</ruling>"
    desk.replies |= {"hunt": counterexample("STATEMENT", program=""), "check a certificate": valid}
    first = desk.audit(text)
    desk.replies["hunt"] = "<report>Nothing.</report>"
    assert desk.audit(text.replace("Easy.", "By induction."), earlier=first).outcome == "rejected"
    assert desk.audit(text.replace("Always", "For $n = 2$,"), earlier=first).outcome == "passed"


def test_twins_keep_their_own_verdicts(desk):
    twin = "\\begin{lemma}\nIt is abelian.\n\\end{lemma}\n" + proof("Clear.")
    text = latex(f"Here it is cyclic.\n{twin}Here it is free.\n{twin}")
    desk.replies["audit a written"] = lambda asked: fail(5) if "issue: Lemma 2" in asked.prompt else PASS
    first = desk.audit(text)
    assert list(outcomes(desk.audit(text, earlier=first)).values()) == ["passed", "rejected"]


def test_unchanged_text_keeps_its_map_and_an_edited_proof_loses_its_edges(desk):
    text = latex("It may be.\n\nThe bound holds.\nIndeed, it may.\n")
    form = "<statement>name: {}\nlines: {}\noffered: {}\nproof: {}\nuses: {}</statement>"
    desk.replies["map"] = form.format("Hope", 4, "CONJECTURED", "NONE", "NONE") + form.format(
        "Bound", 6, "OWN", 7, 4
    )
    first = desk.audit(text)
    assert outcomes(first) == {"Hope": "unproved", "Bound": "rejected"}
    desk.replies["map"] = "<statement>NONE</statement>"
    second = desk.audit(
        text.replace("it may", "directly").replace("It may be.", "First.\n\nIt may be."), earlier=first
    )
    assert (outcomes(second), results(second)["Bound"]["lines"]) == ({"Bound": "passed"}, [8, 8])


@pytest.mark.parametrize(
    ("again", "name"), [("name: Finite\nlines: 4\noffered: OWN", "Finite"), ("NONE", "Claim")]
)
def test_a_reworded_claim_does_not_pass_under_its_old_name(desk, again, name):
    desk.replies["map"] = "<statement>name: Empty\nlines: 4\noffered: OWN</statement>"
    first = desk.audit(latex("The set is empty.\n"))
    desk.replies["map"] = f"<statement>{again}</statement>"
    assert outcomes(desk.audit(latex("The set is finite.\n"), earlier=first)) == {name: "passed"}


def test_a_panel_grows_but_never_shrinks_and_unfinished_checks_are_made_again(desk):
    text = latex(claim("a", "Alpha.") + proof("MUMBLE"))
    first = desk.audit(text, final_auditors=1)
    assert first.outcome == "inconclusive"
    second = desk.audit(text, earlier=first, final_auditors=1)
    assert (second.outcome, list(second.totals_by("role"))) == ("passed", ["final-auditor"])
    third = desk.audit(text, earlier=second, final_auditors=2)
    assert len(results(third)["a"]["auditors"]) == 2
    assert len(results(desk.audit(text, earlier=third, final_auditors=1))["a"]["auditors"]) == 2


def test_simulated_verdicts_do_not_pass_for_another_models(desk, desk_with):
    run = desk.audit("Nothing is wrong here.")
    with pytest.raises(UserError, match="was simulated"):
        desk_with().draft("Nothing is wrong here.", earlier=run)
