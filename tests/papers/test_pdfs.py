"""A PDF's audit: from its pages' images where the models can see, and else from its text."""

import re

import pytest

from models.errors import UserError
from producer.kinds.audit.hooks import HOOKS
from producer.simulator.script import passage
from tests.papers.desk import outcomes, results, written
from tests.test_projects import pdf

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


PAGES = (["Theorem 1. It is odd.", "Proof. Let it be even."], ["Then it is odd after all."], [])
TRANSCRIPTS = {"1": "**Theorem 1.** It is odd.\n\n**Proof.** Let it be even.", "2": "Then WRONG. ∎"}


def transcriber(asked):
    return TRANSCRIPTS[asked.prompt.split()[-1]]


@pytest.fixture
def seeing(desk_with):
    desk = desk_with(vision=True, max_output=2_000)
    desk.replies["transcribe a page"] = transcriber
    return desk


def test_pages_are_transcribed_once_and_findings_name_the_page(seeing):
    run = seeing.audit(pdf(*PAGES), name="p.pdf")
    assert (run.totals_by("role")["transcriber"].calls, HOOKS.fields(run)["warnings"]) == (2, [])
    assert [gap["file"] for gap in results(run)["Theorem 1"]["gaps"]] == ["p.pdf#page=2"] * 3
    assert "Theorem 1, page 2" in written(run, "referee.md")
    judges = [each for each in seeing.asked if re.search("task: (audit|check|hunt)", each.prompt)]
    assert {len(each.pictures) for each in judges} == {2}

    seeing.audit(pdf(*PAGES), name="p.pdf", earlier=run)
    assert seeing.asked == []
    seeing.audit(pdf(PAGES[0], ["Then it is odd."], []), name="p.pdf", earlier=run)
    assert [each.split()[-1] for each in seeing.prompts("transcribe a page")] == ["2"]


@pytest.mark.parametrize("second", ["Then it is odd. " * 1000, " "], ids=["cut", "missing"])
def test_a_cut_or_missing_page_bars_a_pass_until_it_is_transcribed(seeing, second):
    seeing.replies["transcribe a page"] = lambda asked: (
        second if asked.prompt.endswith("2") else transcriber(asked)
    )
    run = seeing.audit(pdf(*PAGES), name="p.pdf")
    assert (run.outcome, set(outcomes(run).values())) == ("inconclusive", {"passed"})
    assert "could not be read: 2." in written(run, "referee.md")
    seeing.replies["transcribe a page"] = lambda asked: "Then it is odd. ∎"
    assert seeing.audit(pdf(*PAGES), name="p.pdf", earlier=run).outcome == "passed"
    assert len(seeing.prompts("transcribe a page")) == 1


def test_a_transcript_that_drops_most_of_its_page_bars_a_pass(seeing):
    assert (
        seeing.audit(pdf([*PAGES[0], *["And so on, and so forth."] * 30]), name="p.pdf").outcome
        == "inconclusive"
    )


def test_a_scan_needs_a_model_that_sees(seeing, desk_with):
    scan, drawn = pdf([") ' ET 100 100 50 50 re f BT ("]), [") ' ET 100 100 50 50 re f BT ("]
    assert seeing.draft(scan, name="p.pdf").estimate.calls["final-auditor"][0] == 3
    assert seeing.audit(scan, name="p.pdf").outcome == "passed"
    blind = desk_with()
    with pytest.raises(UserError, match="probably a scan"):
        blind.draft(scan, name="p.pdf")
    assert blind.audit(pdf(*PAGES, drawn), name="p.pdf").outcome == "inconclusive"


def test_without_sight_the_text_is_used_and_no_proof_ends_at_a_page_break(desk):
    run = desk.audit(pdf(*PAGES), name="p.pdf")
    assert (run.outcome, any(each.pictures for each in desk.asked)) == ("passed", False)
    assert all("after all" in passage("TEXT", each) for each in desk.prompts("audit a written"))
