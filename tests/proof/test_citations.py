"""Outside results: what auditors see of them, and proofs that hold only if they do."""

import pytest

from tests.proof.stage import PASS, direct, fail, in_turn, prompt, work
from worker.kinds.search.assumptions import Assumption

QUOTATION = "every bounded widget has a fixed point"
PAPER = f"{'Filler. ' * 900}Zed's theorem. If the space is compact, then {QUOTATION}.{' More.' * 900}"
VOUCH = "<confirmed>Zed's theorem</confirmed>" + PASS
DOUBT = "<doubted>Zed's theorem</doubted>" + PASS


def citing(source):
    outside = (
        f"<outside>name: Zed's theorem\nstatement: Widgets have fixed points.\nsource: {source}</outside>"
    )
    return {"attempt": work("By Zed's theorem.", outside)}


@pytest.mark.parametrize("name", ["...", "#"])
def test_a_result_with_no_name_cannot_be_confirmed(name):
    outside = f"<outside>name: {name}\nstatement: Widgets have fixed points.\nsource: UNVERIFIED</outside>"
    done = direct({"attempt": work("By that theorem.", outside), "final_auditor": VOUCH})
    assert done.outcome == "unresolved"
    assert [each["statement"] for each in done.result["conditional"]] == ["Widgets have fixed points."]


def test_auditors_see_the_hypothesis_that_a_quotation_drops():
    done = direct(citing(f'"{QUOTATION}"'), references=PAPER)
    audits = [prompt(job).partition("# Your task")[2] for job in done.calls("auditor", "final_auditor")]
    assert ["If the space is compact" in text and PAPER not in text for text in audits] == [True] * 4
    assert (done.outcome, done.result["conditional"]) == ("proved", [])


@pytest.mark.parametrize(
    ("source", "audits", "outcome"),
    [
        ("STANDARD", [], "proved"),
        ("STANDARD", [DOUBT], "unresolved"),
        ("UNVERIFIED", [], "unresolved"),
        (f'"{QUOTATION}"', [], "unresolved"),  # There is no such reference.
        ("UNVERIFIED", [VOUCH.replace("theorem", "theorem2")] * 3, "unresolved"),
        ("UNVERIFIED", [VOUCH] * 2, "unresolved"),
        ("UNVERIFIED", [VOUCH] * 3, "proved"),
    ],
)
def test_a_result_that_nobody_confirms_leaves_the_proof_conditional(source, audits, outcome):
    result = direct(citing(source) | {"final_auditor": in_turn(*audits)}).result
    conditional = outcome == "unresolved"
    assert (result["outcome"], bool(result["evidence"])) == (outcome, not conditional)
    assert [each["name"] for each in result["conditional"]] == ["Zed's theorem"] * conditional
    assert (result["evidence_statement"][0] == "Proved, given these results: Zed's theorem.") == conditional


@pytest.mark.parametrize("text", [citing("STANDARD"), {"attempt": work("By Zed's theorem.")}])
@pytest.mark.parametrize(("panel", "outcome"), [(PASS, "unresolved"), (VOUCH, "proved")])
def test_a_panels_silence_does_not_lift_an_earlier_doubt(text, panel, outcome):
    assert direct(text | {"auditor": DOUBT, "final_auditor": panel}).outcome == outcome


def test_calling_a_doubted_result_standard_in_the_next_text_confirms_nothing():
    again = citing("STANDARD")["attempt"].replace("By Zed", "Plainly by Zed")
    done = direct(citing("UNVERIFIED") | {"final_auditor": in_turn(DOUBT), "construct": again})
    assert (done.outcome, done.result["panels_tried"]) == ("unresolved", 2)


def test_a_quotation_that_an_auditor_finds_beside_the_point_confirms_nothing():
    done = direct(citing(f'"{QUOTATION}"') | {"final_auditor": in_turn(DOUBT)}, references=PAPER)
    assert (done.outcome, len(done.result["conditional"])) == ("unresolved", 1)


EARLIER = tuple(
    Assumption(label=f"lem:{number}", name=f"Lemma {number}", statement=f"Fact {number}.")
    for number in ("2", "2.1", "2.10")
)


@pytest.mark.parametrize(
    ("reply", "used"),
    [
        (work("Directly."), []),
        (work("By Lemma 2.1."), ["2.1"]),
        (work(r"By Lemma~\ref{lem:2} and lemma 2.10."), ["2", "2.10"]),
        (work("So.", "<outside>name: Lemma 2\nstatement: Much more.\nsource: STANDARD</outside>"), ["2"]),
        (
            work("By Lemma 2.", "<lemma>name: 2\nstatement: S.\nproof: By Lemma 2.1 of the paper.</lemma>"),
            ["2.1"],
        ),
    ],
)
def test_the_earlier_results_that_a_proof_uses_are_its_conditions_in_the_papers_words(reply, used):
    vouches = "".join(f"<confirmed>{each.result.name}</confirmed>" for each in EARLIER) + PASS
    done = direct({"attempt": reply, "final_auditor": vouches}, assumptions=EARLIER)
    assert [each["statement"] for each in done.result["conditional"]] == [f"Fact {name}." for name in used]
    assert (done.outcome, len(done.calls())) == ("unresolved" if used else "proved", 7)
    assert prompt(done.calls("attempt")[0]).count("Fact 2") == 3
    assert {prompt(job).count("Fact 2") for job in done.calls("final_auditor")} == {len(used)}
    assert "Much more." not in prompt(done.calls("auditor")[0])


def test_a_proof_with_another_weakness_is_not_conditional():
    assert direct(citing("UNVERIFIED") | {"final_auditor": in_turn(fail())}).result["conditional"] == []


@pytest.mark.parametrize(
    ("reference", "audit", "outcome"),
    [
        (PAPER, VOUCH, "proved"),
        (PAPER, PASS, "unresolved"),  # Only its name is there, and silence vouches for nothing.
        ("All widgets have fixed\npoints, as we show.", PASS, "proved"),
        ("All widgets have fixed points, we guess.", DOUBT, "unresolved"),
    ],
)
def test_a_reference_that_comes_later_brings_one_fresh_panel(reference, audit, outcome):
    done = direct(citing("UNVERIFIED"))
    before, done.replies["final_auditor"] = len(done.calls("final_auditor")), audit
    others = len(done.calls("attempt", "construct", "auditor", "hunter"))
    done.run(added_references=(reference,)).run()
    fresh = done.calls("final_auditor")[before:]
    assert (done.outcome, [reference in prompt(job) for job in fresh]) == (outcome, [True] * 3)
    assert len(done.calls("attempt", "construct", "auditor", "hunter")) == others
