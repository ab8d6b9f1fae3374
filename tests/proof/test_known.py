"""The look for the problem in the literature, and what a search shows of its checked citations."""

from dataclasses import replace
from decimal import Decimal
from types import SimpleNamespace

import pytest

from models.jobs import Finished
from models.spec import Kind, RunSpec
from producer.kinds.search import files, page
from tests.proof.stage import direct, in_turn, partial, prompt, search, solo, work
from worker.kinds.search.evidence import result_of
from worker.kinds.search.known import NO_NOVELTY
from worker.proof.state.records import Source, Sourcing, Traced
from worker.tools.literature.records import Access, Hit, Read, Searched, Work

HITS = (
    Hit(service="arxiv", paper="2401.01234v2", title="Linear <b>colourings</b>", authors=("Ada",), year=2024),
    Hit(service="index", title="A book on  trees"),
)
ASKS = "<literature>linear colouring\n2402.00001 theorem\n2403.00002</literature>"
NONE = "<paper>NONE</paper>"


def paper(name, bearing="RELATED"):
    return f"<paper>name: {name}\nbearing: {bearing}\nsays: my-note</paper>"


def services(job):
    if asked := job.arguments.get("search"):
        return Searched(query=asked["query"], hits=HITS).stored()
    name = job.arguments["read"]["paper"]
    access = Access.WITHDRAWN if name == "2402.00001" else Access.MISSING
    return Read(work=Work(paper=name, access=access, title="Gone")).stored()


def looking(answer, literature=services):
    return {"look": in_turn(ASKS, answer), "literature": literature}


def shown(done, folder):
    """The text of final.md and of the report."""
    spec = RunSpec(kind=Kind.SEARCH, models={}, params=done.params.stored())
    run = SimpleNamespace(id="run", title="P", spec=spec, state="done", reason="", simulated=False)
    run.funds, run.spent = Decimal(10), Decimal(0)
    vars(run).update(
        results=done.inline.results, stamps=done.inline.stamps, unfinished_jobs=list, open_lanes=dict
    )
    files.write(run, folder)
    return (folder / "final.md").read_text(), str(page.findings(run, folder))


def test_without_web_nothing_is_looked_for():
    done = direct()
    assert (done.jobs("look", "literature"), done.result["literature"]) == ([], None)
    assert "arXiv" not in prompt(done.calls("attempt")[0])


def test_only_papers_that_a_service_returned_are_listed(tmp_path):
    names = ("A book on trees", "2402.00001", "2403.00002", "2499.99999")
    answer = "".join(map(paper, names)) + paper("arXiv:2401.01234v7", "SETTLES") + "I also asked: made-up."
    done = direct(looking(answer), web=True)
    found = done.result["literature"]
    assert [(each["arxiv"], each["title"], each["withdrawn"]) for each in found["papers"]] == [
        ("2401.01234v2", "Linear <b>colourings</b>", False),
        ("", "A book on trees", False),
        ("2402.00001", "Gone", True),
    ]
    assert (found["queries"], found["left_out"], done.outcome) == (["linear colouring"], 2, "proved")
    final, report = shown(done, tmp_path)
    for text in (final, report):
        assert all(each in text for each in (NO_NOVELTY, "linear colouring", "2401.01234v2", "Withdrawn."))
        assert "2499.99999" not in text and "made-up" not in text
    assert "<b>colourings" not in report


@pytest.mark.parametrize(
    ("replies", "said"),
    [
        (looking(f"This problem is new.{NONE}"), "led to nothing"),
        (looking(NONE, Finished(failure="timed out")), "the look is incomplete"),
        (looking(Finished(failure="gone")), "did not finish"),
        (looking("This problem is new."), "did not finish"),
        ({"look": paper("2401.01234")}, "was not searched"),
    ],
)
def test_code_says_that_nothing_was_found_and_that_this_shows_nothing(replies, said):
    done = direct(replies, web=True)
    found = done.result["literature"]
    assert said in found["summary"] and found["summary"].endswith(NO_NOVELTY)
    assert (found["papers"], "new" in str(found), done.outcome) == ([], False, "proved")
    assert bool(found["down"]) == ("incomplete" in said)


def test_it_goes_beside_the_first_attempt_and_informs_only_later_authors():
    done = direct(looking(paper("2401.01234")) | {"attempt": partial}, web=True)
    assert list(done.inline.lanes)[:3] == ["statement", "route/0/X", "literature"]
    informed = [job for job in done.calls() if "my-note" in prompt(job)]
    assert {(job.role, job.round) for job in informed} == {("explorer", 1)}
    assert "UNCHECKED" in prompt(informed[0]) and "arXiv id and version" in prompt(done.calls("attempt")[0])
    assert len(done.run(rounds=2).calls("look")) == 2


def test_a_search_without_a_first_attempt_looks_too_and_a_baseline_does_not():
    assert len(solo(web=True).calls("look")) == 1
    assert search(web=True, baseline=True).calls("look") == []


@pytest.mark.parametrize("complete", [True, False])
def test_a_citation_that_was_checked_is_shown_with_its_source(complete, tmp_path):
    outside = "<outside>name: Zed\nstatement: Z holds.\nsource: arXiv:2401.01234v2</outside>"
    lemma = "<lemma>statement: Trees are good.\nproof: By Zed.</lemma>"
    rest = work("By A1.1.") if complete else "<open>The rest.</open><claim>PARTIAL</claim>"
    done = solo({"construct": outside + lemma + rest})
    state, source = done.search_state, Work(paper="2401.01234v2", access=Access.OPEN)
    checked = Sourcing(finding=Traced.CONFIRMED, work=source, place="Theorem 3", quotation="Z always holds.")
    [panel] = (*state.panels, *state.partials)
    result = panel.outside[0].model_copy(update={"source": Source.LITERATURE, "checked": checked})
    panel = panel.model_copy(update={"outside": (result,)})
    [lane] = (key for key in done.inline.closed if key.startswith(("panel", "partial")))
    done.inline.closed[lane] = panel.stored()

    now = result_of(replace(state, **{"panels" if complete else "partials": (panel,)}))
    assert f"Zed: {checked.sentence}" in now.evidence_statement
    assert (now.partial or now).outside_results == (result,)
    assert all(text.count(checked.sentence) == 2 for text in shown(done, tmp_path))


def test_the_files_of_an_unresolved_search_hold_its_lemma_once(tmp_path):
    lemma = "<lemma>statement: Trees are good.\nproof: Clear.</lemma>"
    done = search({"construct": f"{lemma}<open>The rest.</open><claim>PARTIAL</claim>"}, rounds=1)
    final, report = shown(done, tmp_path)
    assert final.startswith("# Unresolved") and "## Partial result (passed)" in final
    assert 'id="partial"' in report and "card good" not in report and report.count('id="lemma-') == 1
    for name in ("final.md", "proof.tex", "routes/overview.md", "audits/partial-1.md"):
        assert (tmp_path / name).read_text().count("Trees are good.") == 1
    assert "It does not settle the problem." in (tmp_path / "proof.tex").read_text()

    [lane] = (key for key in done.inline.closed if key.startswith("partial"))
    done.inline.closed[lane]["audits"][0]["verdict"] = "fail"
    assert "## Partial result (rejected)" in shown(done, tmp_path)[0]
    assert not (tmp_path / "proof.tex").exists()
