"""Opt-in: a real model behind the real Ollama. PROOFMILL_TEST_OLLAMA names the program."""

import os
import subprocess

import pytest

from models.config.file import Config
from models.config.settings import Settings
from models.exchange import Finish, Message
from producer.context import Context
from producer.run_options import Endpoint
from tests.support.backends import attempt, failure
from tests.support.llama import free_port, serving
from tests.support.needs import opt_in
from worker.providers import call
from worker.providers.base import Remedy

CONTEXT = 512


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    program, gguf = opt_in("PROOFMILL_TEST_OLLAMA"), opt_in("PROOFMILL_TEST_GGUF")
    home, url = tmp_path_factory.mktemp("ollama"), f"http://127.0.0.1:{free_port()}"
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
    (home / "Modelfile").write_text(f"FROM {gguf}\nPARAMETER num_thread 1\n")
    with serving([program, "serve"], url, home / "log", env):
        subprocess.run([program, "create", "mine"], cwd=home, env=env, check=True, capture_output=True)
        yield url


def asking(url, question="Count to twenty.", effort="off", **entry):
    messages = [Message(role="user", content=question)]
    entry = {"context": CONTEXT} | entry
    return attempt("ollama", url, entry=entry, messages=messages, effort=effort, max_tokens=3, temperature=0)


def test_both_apis_keep_the_cap_and_count_alike(ollama):
    first, again, compatible = (call(asking(url)) for url in (ollama, ollama, f"{ollama}/v1"))
    for reply in first, again, compatible:
        assert (reply.finish, reply.usage.output, reply.usage.input) == (Finish.LENGTH, 3, first.usage.input)
        assert reply.text


def test_the_server_describes_its_model(ollama):
    model = Context(Settings(), Config()).model(None, Endpoint(api="ollama", base_url=ollama))
    assert (model.alias, model.efforts, model.tariff.free) == ("mine", ("default", "off"), True)


def test_a_full_context_is_named(ollama):
    trying = asking(ollama, "Go on counting: " + "1 2 3 4 5 6 7 8 9 " * 26)
    trying.request = trying.request.model_copy(update={"max_tokens": 200})
    reply = call(trying)
    assert reply.finish == Finish.CONTEXT_OVERFLOW and 0 < reply.usage.output < 200


def test_a_long_prompt_is_refused_rather_than_trimmed(ollama):
    assert call(asking(ollama, "7 " * CONTEXT * 3)).finish == Finish.CONTEXT_OVERFLOW


def test_a_missing_model_or_one_that_cannot_think_pauses(ollama):
    assert failure(asking(ollama, name="absent")).remedy == Remedy.PAUSE
    assert "Choose another effort" in str(failure(asking(ollama, effort="high")))
