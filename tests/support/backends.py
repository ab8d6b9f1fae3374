"""One attempt at a call to a local server, made as the engine would make it."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from models.config.catalog import Catalog
from models.config.file import Config, ModelEntry
from models.exchange import Message, Request
from tests.support.needs import opt_in, wait_for
from worker.providers import call
from worker.providers.base import Attempt, CallFailed

KEY = "sk-test-0123456789abcdef"
PROMPT = "Prove that $\\nabla f = 0$ on {{ 球面 }}."
CHAT = ["deepseek", "openai-chat", "vllm", "llama.cpp", "openrouter"]
STREAMED = [*CHAT, "ollama", "anthropic"]
HTTP = [*STREAMED, "openai-responses"]
AGENTS = {"codex": "codex", "claude-code": "claude"}


def attempt(api, url, environment=None, entry=None, **request):
    fields = {"api": api, "base_url": url, "key_env": "KEY", "price": {"miss": 1, "output": 2}} | (
        entry or {}
    )
    model = Catalog(Config()).resolve("mine", ModelEntry(**fields))
    usual = {"messages": [Message(role="user", content=PROMPT)], "effort": "high", "max_tokens": 2000}
    return Attempt(model, {"KEY": KEY} | (environment or {}), Request(**usual | request))


def failure(attempt):
    with pytest.raises(CallFailed) as raised:
        call(attempt)
    return raised.value


def stopped(attempt, when, reason="cancelled"):
    """The failure of a call that is stopped as soon as `when()` holds."""
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(failure, attempt)
        try:
            wait_for(lambda: outcome.done() or when())
        finally:
            attempt.stop.fire(reason)
        return outcome.result()


def install(folder, name, source):
    """Writes a shell script, and returns the variables under which it is the program `name`."""
    program = folder / name
    program.write_text(f"#!/bin/sh\n{source}\n")
    program.chmod(0o755)
    return {"PATH": f"{folder}:{os.defpath}", "HOME": str(folder)}


def stand_in(folder, api):
    return install(
        folder,
        AGENTS[api],
        f'exec "{sys.executable}" -S "{Path(__file__).with_name("agent_stand_in.py")}" "$@"',
    )


def real_agents(folder):
    """PROOFMILL_TEST_AGENTS names the folder that holds both programs. They get an empty home."""
    return {"PATH": f"{opt_in('PROOFMILL_TEST_AGENTS')}:{os.environ['PATH']}", "HOME": str(folder)}
