"""Sweeps on a local model: default arms, seeds, budget forcing and a full context."""

import csv

import pytest

from models.config.file import Config
from models.config.settings import Settings
from models.exchange import Finish
from producer.context import Context
from producer.kinds.sweep.drafting import draft
from producer.kinds.sweep.options.choices import gather
from producer.run_options import Endpoint
from tests.support.local_servers import local_server, streamed
from tests.support.needs import ROOT
from tests.support.wire import wire  # noqa: F401
from tests.sweep.support import Swept, arithmetic, reply, solved
from worker.kinds.sweep.design import Batch
from worker.kinds.sweep.forcing import WRAP_UP


def drafted_on(**table):
    config = Config.model_validate({"models": {"own": {"api": "vllm", "free": True} | table}})
    flags = gather({"suite": "countdown5", "n": 1, "model": "own"}, None)
    return draft(Context(Settings(), config), flags, Endpoint())


@pytest.mark.parametrize(
    ("efforts", "arms"),
    [
        ("default off high", "offx1 highx1 highx2 highx4 offx4 offx8"),
        ("default off", "offx1 offx4 offx8"),
        ("medium xhigh", "mediumx1 xhighx1 mediumx4 mediumx8"),
        ("default", "defaultx1 defaultx4 defaultx8"),
    ],
)
def test_the_default_arms_are_those_that_the_model_can_run(efforts, arms):
    (sweep,) = Batch.of(drafted_on(efforts=efforts.split()).spec).sweeps
    assert [arm.name for arm in sweep.arms] == arms.split()


def test_a_fixed_seed_is_warned_of():
    assert any("sets a seed" in warning for warning in drafted_on(extra_body={"seed": 1}).warnings)


def test_each_sample_has_a_seed_of_its_own_however_the_sweep_grew(tmp_path):
    def seeds(swept):
        return {(lane, call.key): call.request.seed for lane, call in swept.inline.asked}

    flags = {"model": "local", "data": arithmetic(tmp_path, 3), "stop": "none"}
    whole = seeds(Swept(solved, **flags, arms="offx4,highx2", repeats=2))
    assert len({*whole.values()}) == 3 * 2 * 6 and all(0 < seed < 2**31 for seed in whole.values())
    grown = Swept(solved, order=1, **flags, arms="offx2", n=1)
    grown.extend(n=3, repeats=2, arms="offx4,highx2")
    assert seeds(grown) == whole
    assert not {*seeds(Swept(solved, **flags, arms="offx4", seed=1)).values()} & {*whole.values()}
    assert {*seeds(Swept(solved, data=flags["data"], arms="offx2")).values()} == {None}


@pytest.mark.parametrize(
    ("text", "reasoning", "handed_back"),
    [("", "So far", f"So far{WRAP_UP}"), ("So far", "", f"So far{WRAP_UP}"), ("It is", "Done.", "Done.")],
)
def test_only_an_unfinished_thought_gets_the_closing_sentence(tmp_path, text, reasoning, handed_back):
    def answer(call):
        cut = reply(text, 64, Finish.LENGTH, reasoning=reasoning)
        return reply(solved(call), 10) if call.request.forced_thinking else cut

    swept = Swept(answer, model="local", data=arithmetic(tmp_path, 1), ladder="64")
    assert swept.calls[1].request.forced_thinking == handed_back
    tokens = swept.arms["think64x1"].tokens
    assert (tokens.output, tokens.reasoning) == (74, 64)


def test_the_manual_gives_the_closing_sentence():
    assert WRAP_UP.strip() in (ROOT / "docs/local-models.md").read_text()


@pytest.mark.parametrize(
    ("finish", "cause"), [(Finish.CONTEXT_OVERFLOW, "A full context"), (Finish.LENGTH, "The output cap")]
)
def test_no_higher_cap_is_advised_where_none_would_fit(tmp_path, finish, cause):
    def answer(call):
        return reply(solved(call), finish=finish if call.request.effort == "high" else Finish.STOP)

    swept = Swept(answer, model="local", data=arithmetic(tmp_path, 5), arms="offx1,highx1")
    for said in (swept.advice, *swept.result.warnings):
        assert cause in said and "larger context" in said and "--max-tokens" not in said
    assert len(swept.result.warnings) == 1


def test_a_ladder_on_a_server_that_describes_itself(cli, wire):  # noqa: F811
    server = local_server(wire, "llama.cpp")
    server.answers["/chat/completions"] = streamed("<think> a b c", "length")
    # The cap equals the budget, and cuts the third answer. The context cuts the fourth.
    endings = [streamed("#### 1")] * 2 + [streamed("a b c d", "length"), streamed("a b", "length")]
    server.answers["/v1/completions"] = lambda body: endings.pop()
    flags = ["--data", arithmetic(cli.folder, 4), "--ladder", 4, "--max-tokens", 4]
    run = cli("sweep", *flags, "--api", "llama.cpp", "--base-url", server.url, "--json").json
    assert (run["endings"], run["usd"]) == ({"length": 1, "context_overflow": 1}, "0")
    assert (run["tokens"]["output"], run["tokens"]["reasoning"]) == (4 * 4 + 10, 4 * 4)
    assert run["arms"][0]["tokens"]["reasoning"] == 4 * 4
    assert run["sweeps"][0]["server_settings"] == {"top_k": 40, "top_p": 0.95}
    with (cli.folder / "results" / run["run"] / "samples.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["forced_thinking"] for row in rows] == [f"a b c{WRAP_UP}"] * 4
    shown = cli("show", rows[0]["job"]).out
    assert all(words in shown for words in (WRAP_UP.strip(), "temperature 0.7, seed", "top_k 40"))
