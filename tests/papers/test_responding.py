"""The author's answers, dismissals and repairs, and the referee's report."""

import re
import subprocess
from pathlib import Path

import pytest

from models.errors import UserError
from producer.kinds.audit.hooks import HOOKS
from producer.kinds.audit.page import findings
from producer.kinds.audit.paper.responding import add_answer, ask_for_repair, is_repaired, set_aside
from producer.simulator.script import passage
from tests.papers.desk import DISMISSED, PAPER, auditor, bought, results, standing, written
from tests.papers.writing import claim, latex, proof
from tests.verify.scripts import FATAL, PASS, counterexample, fail

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def changing(new, words="WRONG"):
    def reply(asked):
        line = re.search(rf"^(\d+)\| .*{words}", passage("TEXT", asked.prompt), re.M)[1]
        return f"<reason>Mended.</reason><change>\nlines: {line}\n{new}\n</change>"

    return reply


def test_a_dismissal_costs_nothing_is_said_by_all_that_rest_on_it_and_lasts_while_its_lines_do(
    desk, tmp_path
):
    first = desk.audit(PAPER)
    [name] = standing(first)
    assert f"producer dismiss {first.id} {name}" in findings(first, tmp_path)
    desk.asked.clear()
    run = set_aside(first, name[:4].upper())
    assert (run.outcome, HOOKS.exit_code(run), desk.asked) == ("passed", 0, [])
    said = {label for label, each in results(run).items() if "on your authority" in " ".join(each["summary"])}
    assert (said, results(run)["main"]["waived"]) == ({"step", "main"}, [name])
    assert "waived, unchecked, at: Lemma 2" in written(run, "referee.md")

    for text in (
        PAPER,
        PAPER.replace("is large", "is huge"),
        PAPER.replace("By Lemma~\\ref{base}.", "See \\ref{base}."),
    ):
        later = desk.audit(text, earlier=run)
        assert (later.outcome, results(later)["main"]["waived"]) == ("passed", [name])
    assert desk.audit(PAPER.replace("WRONG", "Still WRONG"), earlier=run).outcome == "rejected"


def test_an_answer_clears_a_finding_only_by_a_checkers_word(desk):
    run = desk.audit(PAPER)
    [name] = standing(run)
    desk.replies["check an objection"] = lambda asked: (
        DISMISSED if "Section 1 says so" in asked.prompt else FATAL
    )
    assert desk.resume(add_answer(run, name, "Trust me.")).outcome == "rejected"
    assert (desk.resume(add_answer(run, name, "Trust me.")).outcome, desk.asked) == ("rejected", [])
    run = desk.resume(add_answer(run, name, "Section 1 says so."))
    assert (run.outcome, len(desk.asked), results(run)["step"]["waived"]) == ("passed", 1, [])
    assert "The step is wrong" in passage("AN EARLIER CHECK", desk.asked[0].prompt)
    desk.replies["check an objection"] = FATAL
    assert (desk.audit(PAPER, earlier=run).outcome, desk.asked) == ("passed", [])
    assert desk.audit(PAPER.replace("is large", "is huge"), earlier=run).outcome == "passed"


def test_an_auditor_who_never_finished_gives_no_pass_when_its_objection_is_dismissed(desk):
    desk.replies["audit a written"] = fail(5).removesuffix("<verdict>FAIL</verdict>")
    text = latex(claim("a", "Alpha.") + proof("Easy."))
    run = desk.audit(text)
    assert (run := set_aside(run, ",".join(standing(run)))).outcome == "inconclusive"
    desk.replies["audit a written"] = PASS
    assert desk.audit(text, earlier=run).outcome == "passed"


def test_a_circle_and_a_counterexample_have_ids_too(desk):
    text = latex(
        claim("a", "Alpha.") + proof(r"For \ref{top}.") + claim("top", "Top.") + proof(r"By \ref{a}.")
    )
    valid = "<reason>It is.</reason><ruling>VALID</ruling>"
    desk.replies["check a certificate"] = valid
    desk.replies["hunt"] = lambda asked: (
        counterexample("STATEMENT", program="")
        if "with the key @2" in asked.prompt
        else "<report>No.</report>"
    )
    run = desk.audit(text)
    [attack], [circle] = HOOKS.fields(run)["counterexamples"], standing(run)
    assert set_aside(run, circle).outcome == "inconclusive"
    run = set_aside(run.afresh(), attack["id"])
    assert run.outcome == "passed"
    assert desk.audit(text, earlier=run).outcome == "passed"


def test_the_report_says_if_only_one_result_was_checked(desk):
    text = latex("\\begin{lemma}\nAlpha.\n\\end{lemma}\n" + claim("b", "Beta.") + proof("Right."))
    assert "Only" not in written(desk.audit(text), "referee.md")
    assert "Only Lemma 2 was checked" in written(desk.audit(text, label="b"), "referee.md")


def test_a_wrong_id_or_an_empty_answer_changes_nothing(desk):
    run = desk.audit(PAPER)
    [name] = standing(run)
    for ids in ("", name[:2], "zzzzzzzz", f"{name},zzzzzzzz"):
        with pytest.raises(UserError, match=f"Use one of: {name}"):
            set_aside(run, ids)
    with pytest.raises(UserError, match="from 1 to 20,000"):
        add_answer(run, name, " ")
    assert run.afresh().spec == run.spec


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_repair_is_audited_applies_to_the_source_and_is_not_bought_twice(desk, ending):
    source = "\ufeff" + PAPER.replace("WRONG", "WRONG % Check this.").replace("\n", ending)
    run = desk.audit(source)
    [name] = standing(run)
    desk.replies["propose a repair"] = changing("Right,\nas $é$ shows.")
    run = desk.resume(ask_for_repair(run, name))
    assert (run.outcome, is_repaired(run, name), Path("p.tex").read_bytes()) == (
        "rejected",
        True,
        source.encode(),
    )
    assert (desk.resume(ask_for_repair(run, name)).state, desk.asked) == ("done", [])
    assert "read afresh and passed" in written(run, "referee.md")
    subprocess.run(["git", "apply", f"out/{HOOKS.fields(run)['repairs'][0]['diff']}"], check=True)
    assert (mended := Path("p.tex").read_bytes()).decode() == source.replace(
        "WRONG", f"Right,{ending}as $é$ shows."
    )
    assert (desk.audit(mended, earlier=run).outcome, bought(desk.audit(mended, earlier=run))) == (
        "passed",
        set(),
    )


def test_a_repair_that_fails_says_so_and_the_next_attempt_learns_from_it(desk):
    run = desk.audit(PAPER)
    [name] = standing(run)
    desk.replies["propose a repair"] = changing("Also WRONG")
    run = desk.resume(ask_for_repair(run, name))
    assert (is_repaired(run, name), "did NOT pass" in written(run, f"repair-{name}.diff")) == (False, True)
    desk.replies["propose a repair"] = "<reason>I know none.</reason>"
    run = desk.resume(ask_for_repair(run, name))
    assert passage("EARLIER ATTEMPT", desk.asked[0].prompt) == "Also WRONG"
    assert (HOOKS.fields(run)["repairs"][0]["diff"], is_repaired(run, name)) == (None, False)


def test_a_users_own_fault_does_not_fail_the_repair_of_a_statement(desk):
    run = desk.audit(
        latex(claim("a", "WRONG") + proof("Easy.") + claim("b", "Beta.") + proof(r"WRONG, by \ref{a}."))
    )
    name = results(run)["a"]["gaps"][0]["id"]
    desk.replies["propose a repair"] = changing("Alpha.")
    assert is_repaired(desk.resume(ask_for_repair(run, name)), name)


def test_a_repair_that_weakens_a_statement_has_its_users_audited(desk):
    def needs_it(asked):
        return (
            fail(1)
            if "Nothing at all" in asked.prompt and "issue: Theorem" in asked.prompt
            else auditor(asked)
        )

    run = desk.audit(PAPER)
    [name] = standing(run)
    weaken = changing("Nothing at all.", "Step in")
    desk.replies["propose a repair"] = lambda asked: weaken(asked) + changing("Right.")(asked)
    desk.replies["audit a written"] = needs_it
    assert not is_repaired(desk.resume(ask_for_repair(run, name)), name)


@pytest.mark.parametrize("draft", ["whole", "forgetful", "unreadable"])
def test_no_standing_objection_is_missing_from_the_report(desk, draft):
    def objecting(asked):
        found = re.search(r"^(\d+)\| WRONG (\w+)", passage("TEXT", asked.prompt), re.M)
        seat = "Logically" if "the logic." in asked.prompt else "Plainly"
        return (
            fail(found[1], rf"{seat} {found[2]} fails in line {found[1]}, by \ref{{lem:a}} (@1).")
            if found
            else PASS
        )

    def reporter(asked):
        found = re.findall(r"Id: (\w+).*?Objection: \w+ (\w+)", asked.prompt, re.S)
        ids = {word: ", ".join(name for name, each in found if each == word) for _, word in found}
        points = [
            f"<point>findings: {ids[each]}, abcdef01\ntext: So {each} fails.</point>"
            for each in ("two", "one")
        ]
        said = "<summary>A summary.</summary>{}<recommendation>ACCEPT</recommendation>"
        return {
            "whole": said.format("".join(points)),
            "forgetful": said.format(points[0]),
            "unreadable": "No.",
        }[draft]

    desk.replies |= {"audit a written": objecting, "write": reporter}
    run = desk.audit(
        latex(claim("lem:a", "Alpha.") + proof("WRONG one") + claim("lem:b", "Beta.") + proof("WRONG two"))
    )
    for name in ("referee.md", "referee.tex"):
        report = written(run, name)
        assert "one fails" in report and "two fails" in report and "major revision" in report
        assert not re.search(r"lem:|p\.tex|@\d|line \d|auditor|hunter|panel", report)
    order = ["1", "2"] if draft == "unreadable" else ["2", "1"]
    assert re.findall(r"### \d\. Lemma (\d)", written(run, "referee.md")) == order
