"""A paper's audit on the real engine: what is read, and what falls with a fault."""

import json
import re
from pathlib import Path

import pytest

from benchmarks.harness.paper import long_paper
from models.errors import UserError
from producer.kinds.audit.hooks import HOOKS
from producer.kinds.audit.page import findings
from producer.kinds.audit.paper.responding import ask_for_repair, is_repaired
from producer.kinds.audit.single.drafting import draft_single
from producer.simulator import paper as scripted
from producer.simulator.script import passage
from producer.text.terminal import console
from tests.papers.desk import (
    PAPER,
    bought,
    outcomes,
    results,
    standing,
    written,
)
from tests.papers.writing import claim, latex, proof
from tests.support.literature import Literature
from tests.support.needs import ROOT
from tests.support.served import Turnstile
from tests.verify.scripts import PASS, fail
from tests.verify.test_sources import OTHER, THEOREM, says

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def test_a_gap_is_placed_and_takes_down_what_rests_on_it(desk, tmp_path):
    run = desk.audit(PAPER)
    assert (run.outcome, HOOKS.exit_code(run)) == ("rejected", 3)
    assert outcomes(run) == {"main": "unsupported", "base": "passed", "step": "rejected", "apart": "passed"}
    step, line = results(run)["step"], PAPER.split("\n").index("WRONG") + 1
    assert [(gap["file"], gap["lines"]) for gap in step["gaps"]] == [("p.tex", [line, line])] * 3
    assert step["gaps"][0]["text"].startswith(f"See line 6 [p.tex:{line}].")
    assert (step["uses"], step["falls_with_it"]) == (["base"], ["main"])
    assert results(run)["main"]["blocked_by"] == ["step"]

    HOOKS.write(run, tmp_path)
    assert json.loads((tmp_path / "audit.json").read_text())["gaps"][0]["result"] == "step"
    assert f"### p.tex:{line}: error" in (tmp_path / "audit.md").read_text()
    page = findings(run, tmp_path)
    assert "<script>" not in page
    assert set(re.findall(r'href="#(result-\d+)"', page)) <= set(re.findall(r'id="(result-\d+)"', page))
    assert (tmp_path / "plots" / "results.svg").read_text().count("<a ") == 4


def test_every_reader_gets_the_whole_paper_as_one_prefix(desk):
    desk.audit(PAPER)
    prefixes = {each.prompt[: each.prompt.index("===== END PAPER")] for each in desk.asked}
    assert [all(words in each for words in ("Throughout", "Easy too.", "WRONG")) for each in prefixes] == [
        True
    ]
    assert "A comment" not in prefixes.pop()


@pytest.mark.parametrize("map_reply", ["<statement>NONE</statement>", "I cannot map this."])
@pytest.mark.parametrize(
    "hidden",
    [
        "We now show that WRONG.\n",
        "\\begin{remark} WRONG \\end{remark}\n",
        "\\section{WRONG}\n",
        claim("t", "WRONG", "theorem", r"[\cite{e}]"),
        claim("t", "WRONG", "conjecture"),
        claim("t", "WRONG", "definition"),
        "\\thm{WRONG}\n",
        "\\begin{thebibliography}{9}\\bibitem{e} WRONG\\end{thebibliography}\n",
    ],
)
def test_no_line_escapes_its_auditors(desk, hidden, map_reply):
    desk.replies["map"] = map_reply
    text = latex(
        claim("a", "Alpha.") + proof("Easy.") + hidden,
        r"\newcommand{\thm}[1]{\begin{theorem}#1\end{theorem}}",
    )
    fields = HOOKS.fields(run := desk.audit(text, final_auditors=1))
    line = next(at for at, each in enumerate(text.split("\n"), 1) if "WRONG" in each)
    assert (run.outcome, fields["gaps"][0]["lines"]) == ("rejected", [line, line])
    assert any("markup stands in" in each for each in fields["warnings"]) == ("cannot" in map_reply)


def mapping(*entries):
    """A mapper that finds each (name, statement, offered, proof, uses), given by some of their words."""

    def reply(asked):
        def line(words):
            return re.search(rf"^(\d+)\| .*{words}", asked.prompt, re.M)[1] if words else "NONE"

        form = "<statement>name: {}\nlines: {}\noffered: {}\nproof: {}\nuses: {}</statement>"
        return "".join(form.format(n, line(s), offered, line(p), line(u)) for n, s, offered, p, u in entries)

    return reply


def test_a_models_map_finds_claims_in_prose_and_their_proofs(desk):
    desk.replies["map"] = mapping(
        ("The bound", "bound holds", "OWN", "WRONG", ""), ("T", "Top", "OWN", "Hence", "bound holds")
    )
    run = desk.audit(
        latex(
            "The bound holds.\nIndeed, WRONG.\n\n" + claim("top", "Top.", "theorem") + "Hence the theorem.\n"
        )
    )
    assert outcomes(run) == {"The bound": "rejected", "top": "unsupported"}
    assert (results(run)["top"]["name"], results(run)["top"]["support"]) == ("Theorem 1", "proved")


def test_the_use_of_a_footnote_is_no_use_of_the_theorem_around_it(desk):
    desk.replies["map"] = mapping(
        ("A", "Alpha", "OWN", "Clear", "Noted"),
        ("T", "Top", "OWN", "Hence", "Alpha"),
        ("N", "Noted", "OWN", "", ""),
    )
    top = claim("top", "Top.\n\\footnote{Noted.}", "theorem") + proof("Hence.")
    run = desk.audit(latex(claim("a", "Alpha.") + proof("Clear.") + top))
    assert (run.outcome, results(run)["a"]["uses"]) == ("passed", ["N"])


@pytest.mark.parametrize("offers", [("OWN", "QUOTED"), ("DEFINITION", "OWN")])
def test_a_claim_that_holds_a_quoted_result_is_the_papers_own(desk, offers):
    desk.replies["map"] = mapping(*(("Bound", "bound holds", each, "", "") for each in offers))
    assert outcomes(desk.audit(latex("The bound holds.\n"))) == {"Bound": "passed"}


@pytest.mark.parametrize(
    ("beneath", "outcome", "standings"),
    [
        (claim("a", "Alpha.") + proof(r"By \ref{top}."), "rejected", ["circular", "circular"]),
        (claim("a", "Alpha.") + proof("RELIES top"), "rejected", ["circular", "circular"]),
        (claim("a", "Alpha.") + proof("BORROWS top"), "passed", ["passed", "passed"]),
        (claim("a", "Alpha."), "passed", ["passed", "passed"]),
        (claim("a", "Alpha.", "conjecture"), "rejected", ["unproved", "rejected"]),
        (claim("a", "STATUS CONJECTURED"), "rejected", ["unproved", "rejected"]),
        (claim("a", "STATUS OWN", "conjecture"), "passed", ["passed", "passed"]),
        (claim("a", "Alpha.") + proof("By SMITH."), "inconclusive", ["conditional", "conditional"]),
        (claim("a", "Alpha.", title=r"[\cite{e}]"), "inconclusive", ["conditional", "conditional"]),
        (claim("a", "STATUS UNCONFIRMED"), "inconclusive", ["conditional", "conditional"]),
        (claim("a", "STATUS CONFIRMED", title=r"[\cite{e}]"), "passed", ["cited", "passed"]),
    ],
)
def test_auditors_who_pass_everything_do_not_make_a_paper_sound(desk, tmp_path, beneath, outcome, standings):
    run = desk.audit(latex(beneath + claim("top", "Top.", "theorem") + proof(r"By \ref{a}.")))
    assert (run.outcome, list(outcomes(run).values())) == (outcome, standings)
    named = [{"name": "Smith's bound" if "SMITH" in beneath else "Lemma 1"}]
    assert HOOKS.fields(run)["conditional"] == named * (outcome == "inconclusive")
    assert standings[1] in findings(run, tmp_path)
    assert ("## Major points\n\nNone." in written(run, "referee.md")) == (outcome != "rejected")


def test_a_conjecture_that_nothing_uses_is_no_result_and_needs_every_auditors_word(desk):
    text = latex(
        claim("open", "Open.", "conjecture") + claim("a", r"If \ref{open} holds.") + proof(r"Use \ref{open}.")
    )
    run = desk.audit(text)
    assert (run.outcome, outcomes(run), outcomes(run, "passages")) == (
        "passed",
        {"a": "passed"},
        {"open": "conjectured"},
    )
    desk.replies["audit a written"] = lambda asked: (
        "<status>OWN</status>" * ("the logic." in asked.prompt) + PASS
    )
    assert outcomes(desk.audit(text))["open"] == "inconclusive"


def test_a_mere_mention_closes_no_circle_if_the_map_and_the_auditors_both_deny_it(desk):
    text = latex(
        claim("a", "Alpha.")
        + proof(r"We need this for \ref{top}.")
        + claim("top", "Top.")
        + proof(r"By \ref{a}.")
    )
    desk.replies["map"] = mapping(("A", "Alpha", "OWN", "We need", ""), ("T", "Top", "OWN", "By ", "Alpha"))
    assert desk.audit(text).outcome == "rejected"
    desk.replies["audit a written"] = "<relied>NONE</relied>" + PASS
    assert (desk.audit(text).outcome, results(desk.audit(text))["top"]["uses"]) == ("passed", ["a"])


def test_one_reader_holds_the_abstract_to_what_is_proved(desk):
    def reader(asked):
        return fail(1, "More than is proved.") if "claims no more" in asked.prompt else PASS

    desk.replies["audit a written"] = reader
    run = desk.audit(
        latex("\\begin{abstract} All is true. \\end{abstract}\n" + claim("a", "Alpha.") + proof("Easy."))
    )
    assert (run.outcome, outcomes(run)) == ("rejected", {"a": "passed"})
    assert sum("claims no more" in each for each in desk.prompts("audit a written")) == 1
    assert run.totals_by("route")["The abstract and introduction"].calls == 2


def test_a_label_audits_also_what_only_its_auditors_name(desk):
    text = latex(
        claim("a", "Alpha.") + proof("WRONG") + claim("b", "Beta.") + claim("top", "Top.") + proof("RELIES a")
    )
    run = desk.audit(text, "top")
    assert (outcomes(run), bought(run)) == ({"a": "rejected", "top": "unsupported"}, {"a", "top"})
    assert "Only Lemma 3 was checked" in written(run, "referee.md")
    with pytest.raises(UserError, match="Use one of: a, b, top"):
        desk.draft(text, "missing")


def test_a_reader_of_a_book_gets_a_chapter_and_any_passage_on_request(desk_with):
    def reader(asked):
        if "{lem:59}" in passage("TEXT", asked.prompt) and "Result of your look-up" not in asked.prompt:
            return "<passage>lem:21\nThroughout, matrices\nlines 1-2</passage>"
        return PASS

    desk = desk_with(context=30_000, max_output=8_000)
    desk.replies["audit a written"] = reader
    run = desk.audit(long_paper(60), final_auditors=1)
    assert (run.outcome, len(results(run))) == ("passed", 60)
    [prompt] = [each for each in desk.prompts("audit a written") if "Result of your look-up" in each]
    chapter, found = passage("PAPER", prompt), prompt.partition("Result of your look-up")[2]
    assert (r"\label{lem:50}" in chapter, r"\label{lem:21}" in chapter, r"\newcommand{\norm}" in chapter) == (
        True,
        False,
        True,
    )
    assert all(words in found for words in (r"\label{lem:21}", "are real", r"\documentclass"))


def test_minor_gaps_are_listed_and_fail_nothing(desk, tmp_path):
    desk.replies["audit a written"] = (
        f"<gap>lines: 5\nkind: error\nseverity: minor\nobjection: A misprint.</gap>{PASS}"
    )
    run = desk.audit(latex(claim("a", "Alpha.") + proof("Easy.")))
    with (out := console()).capture() as shown:
        out.print(HOOKS.closing(run))
    assert (run.outcome, "p.tex:8: error (minor" in shown.get()) == ("passed", True)
    assert "Minor or answered gaps: 1" in findings(run, tmp_path)
    assert re.search(r"minor corrections.*Minor points\s+### 1. Lemma 1", written(run, "referee.md"), re.S)


def test_a_run_shows_while_unfinished_and_retry_makes_only_the_unfinished_check(rig, desk, tmp_path):
    desk.replies["map"] = turnstile = Turnstile(lambda asked: "<statement>NONE</statement>")
    run = desk.start(desk.draft(PAPER.replace("WRONG", "MUMBLE"), final_auditors=1))
    assert set(outcomes(run).values()) == {None}
    assert "4 unfinished" in findings(run, tmp_path)
    assert "no recommendation yet" in written(run, "referee.md")
    with pytest.raises(UserError, match="still running"):
        desk.draft(PAPER, earlier=run)
    turnstile.open()
    assert outcomes(rig.stopped(run.id))["step"] == "inconclusive"
    assert (desk.resume(run, retry_failed=True).outcome, len(desk.asked)) == ("passed", 1)


def test_a_paper_that_marks_nothing_is_one_text(desk):
    run = desk.audit("We show that 1 = 2.\nWRONG\n")
    assert outcomes(run) == {"whole text": "rejected"}
    assert results(run)["whole text"]["gaps"][0]["lines"] == [2, 2]


def test_every_role_reads_the_references_of_one_proof(desk):
    for name, text in {"problem.md": "P", "proof.md": "WRONG", "cited.md": "SOURCE TEXT"}.items():
        Path(name).write_text(text)
    referees = desk.referees(final_auditors=1, references=[Path("cited.md")])
    run = desk.run(draft_single(referees, Path("problem.md"), Path("proof.md"), None, disproof=False))
    assert ["SOURCE TEXT" in json.dumps(each) for each in desk.server.requests] == [True] * 3
    with pytest.raises(UserError, match="needs a run of `producer audit PAPER`"):
        desk.draft(PAPER, earlier=run)


def test_one_proof_does_not_pass_on_a_result_that_nobody_confirmed(desk):
    Path("problem.md").write_text("P")
    Path("proof.md").write_text("By SMITH.")
    run = desk.run(draft_single(desk.referees(), Path("problem.md"), Path("proof.md"), None, disproof=False))
    assert (run.outcome, HOOKS.exit_code(run)) == ("inconclusive", 3)
    assert HOOKS.fields(run)["conditional"] == [{"name": "Smith's bound"}]


def test_the_simulator_knows_the_example_and_its_repair(desk):
    desk.replies = dict.fromkeys([*desk.replies, "propose a repair"], scripted.script)
    example = (ROOT / "examples" / "paper.tex").read_text()
    first = desk.audit(example)
    assert results(first)["lem:coprime"]["falls_with_it"] == ["thm:main", "cor:euclid"]
    assert (
        results(first)["lem:coprime"]["gaps"][0]["lines"][0] == example.split("\n").index(scripted.WRONG) + 1
    )
    second = desk.audit(example.replace(scripted.WRONG, scripted.RIGHT), earlier=first)
    assert (second.outcome, bought(second)) == ("passed", {"lem:coprime"})
    assert is_repaired(desk.resume(ask_for_repair(first, standing(first)[0])), standing(first)[0])


@pytest.mark.parametrize(
    ("finding", "standing"), [("CONFIRMED", "cited"), ("DIFFERS", "rejected"), ("ABSENT", "conditional")]
)
def test_a_quoted_theorem_is_checked_at_its_source(desk_with, site, finding, standing):
    desk = desk_with()
    site.add(OTHER[:-2], [latex(THEOREM)])
    desk.replies["check an outside"] = says(finding, (OTHER, THEOREM))
    text = latex(
        claim("a", f"See arXiv:{OTHER}.", title=r"[\cite{e}]") + claim("b", "Beta.") + proof(r"By \ref{a}.")
    )
    first = desk.audit(text)
    assert outcomes(first)["a"] == "conditional"
    second = desk.audit(text, earlier=first, web=True)
    assert (outcomes(second)["a"], second.totals_by("role").keys() - {"reporter"}) == (standing, {"checker"})
    assert (OTHER in written(second, "referee.md")) == (finding != "ABSENT")
    assert desk.audit(text, earlier=second).outcome != "passed"


@pytest.fixture
def site(rig):
    with Literature() as server:
        addresses = {"arxiv_url": server.url, "theoremsearch_url": server.url}
        rig.settings = rig.settings.model_copy(update=addresses)
        yield server
