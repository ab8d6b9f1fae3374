"""The default output cap, and the advice when a cap or a cache bears on the figures."""

import gzip
import json
from decimal import Decimal
from pathlib import Path

import pytest

from models.config.catalog import Catalog
from models.config.file import Config
from models.config.settings import Settings
from models.exchange import Finish, Reply, Usage
from models.jobs import Finished
from producer.context import Context
from producer.kinds.sweep.drafting import draft
from producer.kinds.sweep.options.choices import gather
from producer.run_options import Endpoint
from tests.support.needs import public_data
from tests.sweep.support import CONTEXT, Swept, arithmetic, drafted, reply, solved
from worker.kinds.sweep.design import Batch

ITEMS = range(1, 101)


def cap_of(found):
    return Batch.of(found.spec).sweeps[0].guard.cap


def test_the_default_cap_fits_99_percent_of_the_recorded_aime_samples():
    with gzip.open(public_data("recorded-samples/aime.jsonl.gz"), "rt") as file:
        lengths = [length for row in map(json.loads, file) for length in row["tokens"]]
    cap = cap_of(drafted(suite="countdown5", n=1))
    assert sum(length <= cap for length in lengths) >= 0.99 * len(lengths)


@pytest.mark.parametrize(
    ("limits", "flags", "cap"),
    [
        ({"max_output": 200_000, "context": 400_000}, {}, 100_000),
        ({"max_output": 200_000}, {"tier": "edge"}, 16_384),
        ({"max_output": 8000}, {}, 8000),
        ({"max_output": 30_000, "context": 30_000}, {}, 20_000),
    ],
)
def test_the_default_cap_keeps_within_the_models_limits(limits, flags, cap):
    config = Config.model_validate({"models": {"own": {"api": "vllm", "free": True} | limits}})
    chosen = gather({"suite": "countdown5", "n": 1, "model": "own", "arms": "highx1"} | flags, None)
    assert cap_of(draft(Context(Settings(), config), chosen, Endpoint())) == cap


@pytest.mark.parametrize(
    ("budget", "flags", "cap", "told"),
    [
        ("10", {}, 100_000, False),
        ("0.2", {}, 50_000, True),
        ("0.05", {}, 16_384, True),
        ("0.2", {"tier": "long"}, 100_000, False),
    ],
)
def test_a_small_budget_lowers_only_the_default_cap_and_says_so(budget, flags, cap, told):
    chosen = gather({"suite": "countdown5", "n": 1, "model": "simulator"} | flags, None)
    found = draft(CONTEXT, chosen, Endpoint(), Decimal(budget))
    assert (cap_of(found), any("output cap" in text for text in found.warnings)) == (cap, told)


def test_two_calls_of_each_shipped_model_fit_the_default_budget():
    for model in map(CONTEXT.model, Catalog(Config()).aliases()):
        if not (model.alias.startswith("grok") or model.pro):  # Their thinking has no cap.
            found = drafted(suite="countdown5", n=1, model=model.alias, arms=f"{model.default_effort}x1")
            assert model.program or 2 * found.estimate.dearest_call <= 10, model.alias


def samples(effort, right, cut=0, tokens=100, count=1):
    """Rows in which the first items are right, and the last ones cut off."""
    return [
        {"id": n, "gold": n, "question": f"{n}?", "effort": effort, "output_tokens": tokens}
        | {"reply": f"#### {n * (n <= right)}", "finish": "length" if n > len(ITEMS) - cut else "stop"}
        for n in ITEMS
        for _ in range(count)
    ]


@pytest.mark.parametrize(
    ("rows", "pick"),
    [
        (samples("off", 70) + samples("high", 50, cut=44, tokens=900), None),
        (samples("off", 30) + samples("high", 90, cut=10, tokens=900), None),
        (samples("high", 50, cut=44, count=4), None),
        (samples("off", 90, tokens=900) + samples("low", 20, cut=6, count=4), "offx1"),
        (samples("off", 94, tokens=900) + samples("low", 92, cut=1), "lowx1"),
        (samples("off", 97, tokens=900) + samples("low", 94, cut=6), "offx1"),
        (samples("off", 30) + samples("high", 95, cut=5, tokens=900), "highx1"),
    ],
)
def test_an_arm_that_lost_over_5_percent_to_its_cap_is_no_ground_for_advice(run, rows, pick):
    (found,) = run("import", rows)["comparisons"]
    assert ((found["pick"] or {}).get("arm"), found["rule"]) == (pick, None)
    capped = [arm["arm"] for arm in found["arms"] if arm["capped"]]
    assert capped == [arm["arm"] for arm in found["arms"] if arm["lost_to_cap"] > 0.0501]
    assert ("left out of the recommendation" in found["recommendation"]) == bool(capped)
    assert not capped or "Clearly less accurate" not in found["recommendation"]


def test_cut_replies_count_wherever_they_stand_in_a_pool(run):
    rows = samples("off", 70) + samples("high", 100, tokens=900) + samples("high", 0, cut=100, tokens=900)
    found = run("import", rows, "--arms", "x1")
    assert (found["arms"][1]["lost_to_cap"], found["comparisons"][0]["pick"]) == (0, None)


def test_compare_gives_no_advice_against_a_run_that_was_cut_off(run):
    runs = [run("import", rows)["run"] for rows in (samples("off", 70), samples("high", 40, cut=44))]
    found = run("compare", *runs)
    (joint,) = found["comparisons"]
    assert (joint["pick"], joint["confidence"], joint["arms"][1]["behind_best"]["clear"]) == (
        None,
        None,
        False,
    )
    assert "No arm is recommended" in Path(found["folder"], "report.html").read_text()


def test_a_model_that_thinks_long_is_judged_only_under_a_cap_that_it_fits(tmp_path):
    def answer(call):
        cut = call.request.effort == "high" and call.request.max_tokens < 20_000
        text = solved(call) if call.request.effort == "high" else "#### 1"
        return reply(text, finish=Finish.LENGTH if cut else Finish.STOP)

    swept = Swept(answer, data=arithmetic(tmp_path, 20), arms="offx1,highx1", tier="edge")
    assert swept.advice.startswith("No arm is recommended") and "resume --max-tokens" in swept.advice
    assert int(swept.advice.split("--max-tokens ")[1].split("`")[0]) > swept.result.sweep.guard.cap
    swept = Swept(answer, data=arithmetic(tmp_path, 20), arms="offx1,highx1")
    assert swept.analysis.comparisons[0].recommendation.pick.label == "highx1"


def test_cached_input_is_no_work_in_an_import(run):
    found = run("import", Path(__file__).with_name("samples") / "cached-tokens.jsonl")
    assert {arm["arm"]: arm["cost"] for arm in found["arms"]} == {"offx1": 720, "think64x1": 370}
    assert found["comparisons"][0]["pick"]["arm"] == "think64x1"


@pytest.mark.parametrize(
    "counts",
    [
        {"input_tokens": 100, "cached_tokens": 70, "output_tokens": 5},
        {"hit": 70, "miss": 30, "tokens": 5},
        {
            "usage": {
                "prompt_tokens": 100,
                "completion_tokens": 5,
                "prompt_tokens_details": {"cached_tokens": 70},
            }
        },
        {"usage": {"input_tokens": 30, "cache_read_input_tokens": 70, "output_tokens": 5}},
    ],
    ids=str,
)
def test_each_way_to_count_cached_input(run, counts):
    (arm,) = run("import", [{"id": 1, "gold": 1, "reply": "1"} | counts])["arms"]
    assert (arm["tokens"]["hit"], arm["tokens"]["miss"], arm["cost"]) == (70, 30, 35)


@pytest.mark.parametrize("models", ["local", "local,simulator"])
def test_cached_input_is_no_work_in_a_live_sweep(tmp_path, models):
    usages = {"off": Usage(hit=130, miss=330, output=390), "high": Usage(hit=570, miss=180, output=190)}

    def answer(call):
        return Reply(text=solved(call), finish=Finish.STOP, usage=usages[call.request.effort])

    swept = Swept(answer, data=arithmetic(tmp_path, 4), model=models, arms="offx1,highx1")
    (ranking,) = swept.analysis.comparisons
    pick = ranking.recommendation.pick.standing
    assert (pick.sweep, pick.arm.arm) == (0, "highx1")


def test_an_arm_without_token_counts_does_not_look_free(run):
    (found,) = run("import", samples("off", 100) + samples("high", 99, tokens=None))["comparisons"]
    assert (found["unit"], found["pick"]["arm"]) == ("calls", "offx1")


def test_an_arm_that_got_no_reply_has_no_rates(tmp_path):
    def answer(call):
        return reply(solved(call)) if call.request.effort == "off" else Finished(failure="HTTP 400")

    arm = Swept(answer, data=arithmetic(tmp_path, 2), arms="offx1,highx1").arms["highx1"]
    assert {arm.coverage, arm.tie_rate, arm.truncation_rate, arm.invalid_rate, arm.lost_to_cap} == {None}
