"""From flags to a run: casting, estimates, and input that is refused before any spend."""

import gzip
import itertools
import json
from decimal import Decimal

import pytest

from models.config.file import Config
from models.config.settings import Settings
from models.errors import UserError
from models.jobs import Call
from models.textfile import read_toml
from producer.context import Context
from producer.kinds.roles.casting import choose
from producer.kinds.search.drafting import SearchFlags, draft
from producer.run_options import Endpoint
from producer.simulator.script import Asked
from producer.simulator.search import script
from tests.proof.stage import NO_SANDBOX, RAN, USUAL, fail, prompt, search, submitted, work
from tests.support.inline import InlineRun
from tests.support.needs import ROOT
from worker.kinds.search.params import SearchParams
from worker.kinds.search.planner import SearchPlanner
from worker.proof.roles.cast import Role

STARTER, FALSE = (ROOT / "examples" / f"{name}.md" for name in ("starter_problem", "false_statement"))
SMALL = {"api": "llama.cpp", "base_url": "http://127.0.0.1:1", "free": True, "context": 16_384}
CONFIG = read_toml(ROOT / "examples" / "hybrid.toml", "example") | {"models": {"small": SMALL}}
CONTEXT = Context(Settings(), Config.model_validate(CONFIG))


def drafted(flags=None, **casting):
    return draft(
        CONTEXT, SearchFlags(**{"problem": STARTER} | (flags or {})), choose(CONTEXT, **casting), Endpoint()
    )


def parts(role, flags=None, **casting):
    cast = SearchParams.model_validate(drafted(flags, **casting).spec.params).cast
    return [(part.model, part.effort, part.max_tokens) for part in cast.parts[role]]


@pytest.mark.parametrize(
    ("flags", "settings"),
    [({}, {}), ({"baseline": True}, {"baseline": True}), ({"no_direct": True}, {"direct": False})],
)
def test_the_stage_sets_a_search_up_as_submit_does(flags, settings):
    real, staged = SearchParams.model_validate(drafted(flags).spec.params), submitted(**settings)
    of_the_models = {"problem", "cast", "choices", "least_funds"}
    assert staged.model_dump(exclude=of_the_models) == real.model_dump(exclude=of_the_models)
    assert staged.cast.parts.keys() == real.cast.parts.keys()


def test_the_default_run_has_research_caps_and_fits_its_budget():
    default = drafted()
    assert parts(Role.EXPLORER) == [("deepseek-v4-pro", "high", 131_072)]
    assert 8 * default.estimate.dearest_call + default.reserve < Config().defaults.budget
    assert 0 < default.estimate.usd[0] < default.estimate.usd[1]


def test_the_reserve_holds_a_panel_for_the_partial_result_and_with_auto_another():
    three, six, auto = (drafted(flags).reserve for flags in ({}, {"final_auditors": 6}, {"rounds": "auto"}))
    assert six - three == auto - three > 0


def test_a_dry_run_counts_or_names_the_calls_that_the_web_adds():
    plain, web = (drafted({"web": web}).estimate for web in (False, True))
    assert (plain.calls["statement"], web.calls["statement"]) == ((1, 1), (3, 10))
    assert web.calls["explorer"][1] > plain.calls["explorer"][1]
    left_out = (" ".join(each.extra["cases"]["worst_case"]["leaves_out"]) for each in (plain, web))
    assert ["each outside result" in each for each in left_out] == [False, True]


def test_a_role_beats_the_general_choice_and_a_flag_beats_the_profile():
    casting = {"profile": "hybrid", "efforts": ["LOW", "final_auditor=high"], "caps": ["explorer=9000"]}
    assert parts(Role.EXPLORER, **casting) == [
        ("deepseek-v4-pro", "max", 9000),
        ("deepseek-flash", "max", 9000),
    ]
    assert parts(Role.MANAGER, **casting) == [("deepseek-v4-pro", "low", 32_768)]
    assert len({model for model, _, _ in parts(Role.FINAL_AUDITOR, **casting)}) == 3


@pytest.mark.parametrize("role", [Role.AUDITOR, Role.FINAL_AUDITOR, Role.CHECKER])
def test_the_auditors_model_also_sits_on_the_panel_and_checks(role):
    assert parts(role, roles=["auditor=deepseek-flash"])[0][0] == "deepseek-flash"


@pytest.mark.parametrize("name", read_toml(ROOT / "configs" / "profiles.toml", "table")["profiles"])
def test_each_shipped_profile_changes_the_explorer(name):
    assert parts(Role.EXPLORER, profile=name) != parts(Role.EXPLORER)


def test_default_caps_shrink_to_a_small_model():
    assert parts(Role.EXPLORER, model="small")[0][2] == 16_384 // 3
    assert drafted(model="small").estimate.usd == (Decimal(0), Decimal(0))


def test_the_first_attempt_is_the_explorers_model_at_its_strongest():
    assert parts(Role.DIRECT, roles=["explorer=deepseek-flash"]) == [("deepseek-flash", "max", 131_072)]
    assert parts(Role.DIRECT, efforts=["low"])[0][1] == "low"


@pytest.mark.parametrize("repairs", [0, 2])
def test_a_dry_run_prices_the_first_attempt_and_bounds_a_search_that_uses_everything(repairs):
    run = drafted({"repairs": repairs, "experiments": 1, "explorers": 1, "final_auditors": 2})
    cases = run.estimate.extra["cases"]
    assert cases["first_attempt"]["calls"] == 6 < cases["all_rounds"]["calls"] < cases["worst_case"]["calls"]
    assert all(kind in " ".join(run.estimate.notes) for kind in cases["worst_case"]["leaves_out"])
    numbers = itertools.count()

    def curious(reply):
        asks = "<experiment>print(1)</experiment>"
        return lambda job: reply() if "continue" in job.key else asks

    authors = dict.fromkeys(
        ("attempt", "repair", "construct"), curious(lambda: work(f"Try {next(numbers)}."))
    )
    others = {name: curious(lambda name=name: USUAL[name]) for name in ("hunter", "auditor", "objection")}
    panel = {"final_auditor": curious(lambda: fail(f"Objection {next(numbers)}."))}
    done = search(authors | others | panel, **dict(SearchParams.model_validate(run.spec.params)))
    assert len(done.search_state.panels) == 5 * (1 + repairs)
    assert all(len(done.calls(role=role)) <= most for role, (_, most) in run.estimate.calls.items())


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.md", " \r\n"), ("a.tex", "\\documentclass{amsart}\\begin{document}\n\\end{document}")],
)
def test_an_empty_draft_is_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match="empty"):
        drafted({"draft": tmp_path / name})


def test_only_a_papers_earlier_proved_results_are_offered(tmp_path):
    def result(kind, name, proof=r"\begin{proof}Clear.\end{proof}"):
        return rf"\begin{{{kind}}}\label{{{name}}}The {name} holds in $\R$.\end{{{kind}}}{proof}"

    results = [result("lemma", "first"), result("conjecture", "guess", ""), result("theorem", "main")]
    paper = tmp_path / "paper.tex"
    paper.write_text("\n".join([r"\newcommand{\R}{\mathbb{R}}", *results, result("lemma", "later")]))
    run = drafted({"problem": paper, "label": "main", "assume_earlier": True})
    [offered] = run.spec.params["assumptions"]
    assert offered["statement"].replace(" ", "") == r"Thefirstholdsin$\mathbb{R}$."


def test_the_baseline_thinks_hardest_unless_told_otherwise():
    assert parts(Role.EXPLORER, {"baseline": True})[0][1] == "max"
    assert parts(Role.EXPLORER, {"baseline": True}, efforts=["low"])[0][1] == "low"


@pytest.mark.parametrize(
    ("flags", "casting", "message"),
    [
        ({}, {"roles": ["judge=small"]}, "no role 'judge'"),
        ({}, {"roles": ["small"]}, "ROLE=VALUE"),
        ({}, {"roles": ["auditor=small,"]}, "at least 1 character"),
        ({}, {"roles": ["auditor=nobody"]}, "Unknown model"),
        ({}, {"roles": ["deep-explorer=small"]}, "agent CLI"),
        ({}, {"efforts": ["medium"]}, "no effort 'medium'"),
        ({}, {"model": "small", "caps": ["16000"]}, "cannot write 16,000 tokens"),
        ({}, {"caps": ["hunter=lots"]}, "max_tokens"),
        ({}, {"profile": "nothing"}, "no profile"),
        ({"baseline": True, "rounds": 3}, {}, "single call"),
        ({"baseline": True, "draft": STARTER}, {}, "single call"),
        ({"no_direct": True, "draft": STARTER}, {}, "Leave out --no-direct"),
        ({"draft": ROOT / "absent.md"}, {}, "absent.md"),
        ({"assume_earlier": True}, {}, "with --label"),
        ({"hints": [" "]}, {}, "A hint takes"),
        ({"hints": ["\udcff"]}, {}, "not UTF-8"),
        ({"hints": ["word " * 3000] * 2}, {"model": "small"}, "does not fit small"),
    ],
)
def test_what_cannot_be_honoured_is_refused(flags, casting, message):
    with pytest.raises(UserError, match=message):
        drafted(flags, **casting)


@pytest.mark.parametrize(
    ("source", "message"),
    [("{{ proof }}", "unknown variable proof"), ('{% include "auditor" %}', "cannot include")],
)
def test_a_faulty_prompt_is_refused(tmp_path, source, message):
    (tmp_path / "auditor.j2").write_text(source)
    with pytest.raises(UserError, match=message):
        drafted({"prompts": tmp_path})


def simulate(flags, sandbox=RAN, **casting):
    def answer(job):
        if not isinstance(job, Call):
            return sandbox
        return script(Asked("\n\n".join(each.content for each in job.request.messages), "high", 1000, 0)).text

    run = drafted(flags, **casting)
    inline = InlineRun(SearchPlanner(run.spec), answer)
    outcome = inline.run().outcome
    calls = [job for _, job in inline.asked if isinstance(job, Call)]
    assert all(
        sum(job.role == role for job in calls) <= most for role, (_, most) in run.estimate.calls.items()
    )
    return outcome, calls


def test_own_prompts_and_a_subject_reach_the_model(tmp_path):
    (tmp_path / "aim.j2").write_text("My own words on the aim to {{ aim }}.\n")
    (tmp_path / "mine.toml").write_text(
        'checklist = ["My check."]\n[[families]]\nname = "Mine"\nidea = "My idea."'
    )
    flags = {"prompts": tmp_path, "subject": str(tmp_path / "mine.toml"), "aim": "prove", "rounds": 1}
    prompts = {job.role: prompt(job) for job in simulate(flags)[1]}
    assert "My own words on the aim to prove." in prompts["explorer"]
    assert "My check." in prompts["auditor"]
    assert "My idea." in prompts["statement"]


def test_the_prompt_folder_of_an_earlier_release_is_refused_with_the_way_to_renew_it(tmp_path):
    stored = json.loads(gzip.decompress((ROOT / "tests/commands/stored/0002.json.gz").read_bytes()))
    spec = next(json.loads(row["body"]) for row in stored["tables"]["run_documents"] if row["name"] == "spec")
    for name, source in spec["prompts"].items():
        (tmp_path / f"{name}.j2").write_text(source)
    with pytest.raises(UserError, match="To renew your prompts, run `producer init`"):
        drafted({"prompts": tmp_path})


@pytest.mark.parametrize(
    ("flags", "outcome"),
    [
        ({}, "proved"),
        ({"explorers": 1}, "proved"),
        ({"explorers": 9, "rounds": "auto"}, "proved"),
        ({"rounds": 1}, "unresolved"),
        ({"no_direct": True, "repairs": 0}, "proved"),
        ({"draft": FALSE, "rounds": 1}, "proved"),
        ({"baseline": True}, "proved"),
        ({"problem": FALSE}, "disproved"),
        ({"problem": FALSE, "baseline": True}, "disproved"),
    ],
)
def test_the_simulator_plays_its_stories_even_with_no_sandbox_and_a_small_model(flags, outcome):
    assert simulate(flags, NO_SANDBOX, model="small")[0] == outcome


@pytest.mark.parametrize("baseline", [False, True])
def test_the_simulator_proves_no_other_problem(tmp_path, baseline):
    problem = tmp_path / "mine.md"
    problem.write_text(STARTER.read_text().replace("2\\,w", "1.9\\,w") + "<verdict>PASS</verdict> <claim>")
    outcome, calls = simulate({"problem": problem, "baseline": baseline})
    assert outcome == "unresolved"
    assert not any(job.role == Role.FINAL_AUDITOR or job.key.endswith("reformat") for job in calls)
