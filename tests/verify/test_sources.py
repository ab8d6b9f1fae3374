"""Outside results are checked at their sources, and a checker is held to what it quotes."""

import random

import pytest

from models.jobs import Call
from models.spec import Kind, RunSpec
from tests.proof.stage import PASS, PROMPTS, cast, last_turn, prompt
from tests.support.inline import InlineRun
from worker.kinds.audit.single import AuditParams, AuditPlanner, outcome_of, scrutiny_of
from worker.proof.state.records import Candidate
from worker.tools.literature.records import Excerpt, Read, Reading, Searched, Work, without_version

THEOREM = "Every thin widget of finite rank is small, and has a basis."
WEAKER = "Every thin widget of rank two is small, and has a basis."
OLD, NEW, OTHER, OWN = "2401.00001v1", "2401.00001v2", "2402.00002v1", "2403.00003v1"
WORDS = random.Random(1).choices(["we", "bound", "each", "term", "of", "the", "sum", "by", "one"], k=200)
PROSE = " ".join(WORDS)
PAPERS = {OLD: THEOREM, NEW: WEAKER, OTHER: THEOREM.replace(" is ", "\nis "), OWN: f"{PROSE} . {THEOREM}"}
CLOSED = {"2404.00004": "withdrawn", "2405.00005": "down"}


def literature(arguments):
    if "search" in arguments:
        return Searched(query="", down=("arXiv is down.",)).stored()
    asked = Reading(**arguments["read"])
    base = without_version(asked.paper)
    latest = max((each for each in PAPERS if each.startswith(base)), default="")
    paper = latest if asked.paper == base else asked.paper
    if paper not in PAPERS:
        return Read(work=Work(paper=asked.paper, access=CLOSED.get(base, "missing"))).stored()
    flat = " ".join(PAPERS[paper].split())
    places = [
        Excerpt(number=1, text=flat) if " ".join(each.split()) in flat else None for each in asked.quotations
    ]
    work = Work(paper=paper, access="open", latest=latest, passages=1)
    return Read(work=work, found=[Excerpt(number=1, text=flat)], places=places).stored()


def says(finding, *sources, cited="NONE"):
    quoted = (
        f"<source>paper: {paper}\nplace: Thm 1\nquotation: {words}</source>" for paper, words in sources
    )
    return (
        f"<cited>{cited}</cited><lines>2</lines>{''.join(quoted)}"
        f"<comparison>So.</comparison><finding>{finding}</finding>"
    )


def audit(cites, *replies, tag="doubted", web=True):
    """The audit of a proof whose auditors doubt or confirm one result. The last reply is repeated."""

    def answer(job):
        if not isinstance(job, Call):
            return literature(job.arguments) if job.tool == "literature" else {"ran": True, "stdout": ""}
        if "at its source" in prompt(job):
            return replies[min(len(job.request.messages) // 2, len(replies) - 1)]
        return "<report>None.</report>" if job.role == "hunter" else f"<{tag}>Zed's theorem</{tag}>{PASS}"

    text = Candidate(text=f"{PROSE}\nBy Zed's theorem ({cites}), it is small.")
    params = AuditParams(cast=cast(), final_auditors=3, problem="It is small.", candidate=text, web=web)
    spec = RunSpec(kind=Kind.AUDIT, models={}, prompts=PROMPTS, params=params.stored())
    (run := InlineRun(AuditPlanner(spec), answer)).run()
    return run, scrutiny_of(run)


def test_a_doubted_result_is_confirmed_with_its_version_place_and_quotation():
    run, found = audit(
        "arXiv:2402.00002",
        "<literature>arXiv:2402.00002 thin</literature>",
        says("CONFIRMED", (OTHER, THEOREM)),
    )
    [result] = found.outside
    assert (outcome_of(found), result.checked.sentence) == (
        "passed",
        f"Confirmed in arXiv:{OTHER}, Thm 1: “{THEOREM}”",
    )
    assert any(THEOREM in last_turn(job) for _, job in run.asked if job.key.endswith("continue-1"))


@pytest.mark.parametrize("tag", ["doubted", "confirmed"])
@pytest.mark.parametrize(
    ("cites", "reply", "why"),
    [
        (OTHER, says("CONFIRMED", (OTHER, THEOREM.replace("finite", "any"))), "character for character"),
        (OTHER, says("CONFIRMED", (OTHER, "thin widget")), "whole sentence"),
        (OTHER, says("CONFIRMED"), "no source section"),
        (OTHER, says("CONFIRMED", (OTHER, THEOREM)) + " But wait.", "no clean answer"),
        (OTHER, says("ABSENT"), "So."),
        (OLD, says("CONFIRMED", (OLD, THEOREM)), f"no source section for {NEW}"),
        (OLD, says("CONFIRMED", (NEW, WEAKER)), f"no source section for {OLD}"),
        (NEW, says("CONFIRMED", (OTHER, THEOREM), cited=NEW), f"no source section for {NEW}"),
        ("a paper", says("CONFIRMED", (OWN, THEOREM)), "a version of the work under audit"),
        ("2409.99999", says("UNAVAILABLE", cited="2409.99999"), "2409.99999 does not exist"),
        ("2409.99999", says("CONFIRMED", (OTHER, THEOREM), cited="2409.99999"), "does not exist"),
        ("2404.00004v1", says("UNAVAILABLE", cited="2404.00004"), "2404.00004v1 is withdrawn"),
        ("2405.00005", says("CONFIRMED", ("2405.00005", THEOREM)), "could not be read"),
    ],
)
def test_what_code_cannot_bear_out_is_a_condition_whatever_auditors_remember(cites, reply, why, tag):
    _, found = audit(cites, reply, tag=tag)
    assert (outcome_of(found), found.doubted) == ("inconclusive", ["Zed's theorem"])
    assert why in found.outside[0].checked.sentence


def test_a_result_that_differs_is_an_objection_at_its_line():
    _, found = audit(OLD, says("DIFFERS", (NEW, WEAKER)), tag="confirmed")
    [gap] = found.panel.objections
    assert (outcome_of(found), gap.lines, WEAKER in gap.text) == ("rejected", (2, 2), True)


@pytest.mark.parametrize(("first", "outcome"), [("CONFIRMED", "passed"), ("DIFFERS", "inconclusive")])
def test_a_quotation_may_be_corrected_but_not_the_finding(first, outcome):
    _, found = audit(OTHER, says(first, (OTHER, THEOREM.upper())), says("CONFIRMED", (OTHER, THEOREM)))
    assert outcome_of(found) == outcome


@pytest.mark.parametrize(("tag", "outcome"), [("confirmed", "passed"), ("doubted", "inconclusive")])
def test_an_outage_changes_no_verdict_and_can_be_retried(tag, outcome):
    run, found = audit(
        "a book", "<literature>Zed</literature>", says("UNAVAILABLE", cited="2409.99999"), tag=tag
    )
    assert outcome_of(found) == outcome
    assert run.planner.unfinished_checks(run.lanes["panel"], run.done["panel"])


def test_without_the_web_nothing_is_offered_or_asked():
    run, _ = audit(OTHER, web=False)
    assert not any("literature" in str(job) for _, job in run.asked)
