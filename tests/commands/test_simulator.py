import json

import pytest
import requests

from producer.simulator.cache import BLOCK_TOKENS, BYTES_PER_TOKEN, PrefixCache
from producer.simulator.provider import Behaviour, Body, Provider
from producer.simulator.script import ScriptedReply
from tests.support.needs import wait_for

BLOCK = BLOCK_TOKENS * BYTES_PER_TOKEN


def hits(*prompts):
    """Each letter stands for one block of text."""
    cache, found = PrefixCache(), []
    for prompt in prompts:
        hit, prefixes = cache.look_up("m", [("user", "".join(letter * BLOCK for letter in prompt))])
        cache.store(prefixes)
        found.append(hit // BLOCK_TOKENS)
    return found


def test_a_prefix_hits_only_once_it_was_stored_whole():
    assert hits("AB", "ABC") == [0, 2]
    assert hits("AB", "AC", "AD") == [0, 0, 1]


def test_requests_under_way_together_do_not_hit():
    cache = PrefixCache()
    assert [cache.look_up("m", [("user", "x" * 5000)])[0] for _ in range(3)] == [0, 0, 0]


@pytest.mark.parametrize(
    ("reasoning", "role", "blocks"), [("", "assistant", 5), ("Hm.", "assistant", 2), ("", "user", 2)]
)
def test_a_later_turn_hits_the_reply_only_as_it_was_written(reasoning, role, blocks):
    said = ScriptedReply("B" * 3 * BLOCK, reasoning)
    provider, turns = (
        Provider(Behaviour(), [lambda asked: said]),
        [{"role": "user", "content": "A" * 2 * BLOCK}],
    )
    provider.ended(provider.complete(Body(model="m", messages=turns)))
    turns += [{"role": role, "content": said.text}, {"role": "user", "content": "C" * BLOCK}]
    usage = provider.complete(Body(model="m", messages=turns)).usage
    assert usage["prompt_cache_hit_tokens"] == blocks * BLOCK_TOKENS


def test_the_command_serves_deepseeks_format_and_keeps_a_bill(cli):
    running = cli.start("simulator", "--port", 0, "--json")
    url = json.loads(wait_for(lambda: running.out))["url"]
    body = {"model": "deepseek-v4-pro", "messages": [{"role": "user", "content": "What is 6 times 7?"}]}

    def ask(**more):
        return requests.post(f"{url}/chat/completions", json=body | more, timeout=30)

    thinking, plain, cut = (
        ask(**more).json() for more in ({}, {"thinking": {"type": "disabled"}}, {"max_tokens": 3})
    )
    assert thinking["choices"][0]["message"]["reasoning_content"]
    assert plain["usage"]["completion_tokens_details"]["reasoning_tokens"] == 0
    assert (cut["choices"][0]["finish_reason"], cut["usage"]["completion_tokens"]) == ("length", 3)
    assert ask(n=2).status_code == 400
    bill = requests.get(f"{url}/bill", timeout=30).json()
    assert bill["calls"] == 3
    assert bill["output"] == sum(reply["usage"]["completion_tokens"] for reply in (thinking, plain, cut))
