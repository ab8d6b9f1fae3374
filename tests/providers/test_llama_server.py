"""Opt-in: a real model behind the real llama-server."""

import csv

import pytest

from models.config.file import Config
from models.config.settings import Settings
from models.exchange import Finish, Message
from producer.context import Context
from producer.run_options import Endpoint
from tests.support.backends import attempt
from tests.support.llama import CONTEXT, SLOTS
from tests.support.needs import public_data
from worker.providers import call

SLOW_SECONDS = 1500  # One thread of a busy machine reads a few dozen tokens a second.


def ask(llama, question, **request):
    messages = [Message(role="user", content=question)]
    return call(attempt("llama.cpp", llama.base_url, messages=messages, max_tokens=4, **request))


def test_forced_thinking_continues_the_cached_prompt(llama):
    first = ask(llama, "What is 2+2?")
    second = ask(llama, "What is 2+2?", forced_thinking="Two and two make four.")
    assert first.text
    assert second.text
    assert "Two and two make four." not in second.text + second.reasoning
    assert second.usage.hit == first.usage.input < second.usage.input
    assert llama.counts() == {
        "miss": first.usage.miss + second.usage.miss,
        "output": first.usage.output + second.usage.output,
    }


def test_the_server_describes_its_model(llama):
    model = Context(Settings(), Config()).model(None, Endpoint(api="llama.cpp", base_url=llama.base_url))
    assert (model.context, model.concurrency, model.tariff.free) == (CONTEXT, SLOTS, True)
    assert model.server_sampling["top_k"] == 40


def test_an_overflow_is_recognised(llama):
    assert ask(llama, "7 " * CONTEXT).finish == Finish.CONTEXT_OVERFLOW


@pytest.mark.timeout(SLOW_SECONDS)
def test_a_tiny_model_leaves_an_olympiad_problem_unresolved_and_every_token_is_booked(llama, cli):
    with (public_data("imo-proofbench") / "proofbench_v2.csv").open(encoding="utf-8") as file:
        (cli.folder / "problem.md").write_text(next(csv.DictReader(file))["Problem"])
    cli.configure(llama.config("tiny"))
    flags = ["--model", "tiny", "--explorers", 2, "--rounds", 1, "--max-tokens", 32, "--json"]
    result = cli.start("submit", "problem.md", *flags).wait(SLOW_SECONDS)
    summary = result.json
    assert (result.code, summary["outcome"], summary["simulated"]) == (3, "unresolved", False), result.err
    assert summary["tokens"]["output"] > 0
    assert {name: summary["tokens"][name] for name in ("miss", "output")} == llama.counts()
    assert summary["unsettled"]["calls"] == 0
