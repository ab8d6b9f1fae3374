"""The real llama-server, for opt-in tests. PROOFMILL_TEST_GGUF names the model file to serve."""

import socket
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import pytest
import requests

from tests.support.needs import opt_in, program, wait_for

CONTEXT = 8192  # For each of the server's slots.
SLOTS = 2


@dataclass(frozen=True)
class Llama:
    url: str

    @property
    def base_url(self):
        return f"{self.url}/v1"

    def config(self, alias="tiny", **fields):
        """A table for proofmill.toml."""
        fields = {"api": "llama.cpp", "base_url": self.base_url, "context": CONTEXT} | fields
        return f"[models.{alias}]\nfree = true\n" + "".join(f"{k} = {v!r}\n" for k, v in fields.items())

    def counts(self):
        """The server's own totals so far. It does not count cached input."""
        lines = requests.get(f"{self.url}/metrics", timeout=60).text.splitlines()
        metrics = dict(line.split() for line in lines if line.startswith("llamacpp:"))
        return {
            "miss": int(float(metrics["llamacpp:prompt_tokens_total"])),
            "output": int(float(metrics["llamacpp:tokens_predicted_total"])),
        }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _answers(url):
    with suppress(requests.ConnectionError):
        return requests.get(url, timeout=60).ok


@contextmanager
def serving(command, health_url, log, env=None):
    with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file, env=env) as process:
        try:
            wait_for(lambda: process.poll() is not None or _answers(health_url))
            assert process.poll() is None, log.read_text()
            yield
        finally:
            process.terminate()


@pytest.fixture
def llama(tmp_path):
    gguf, port = opt_in("PROOFMILL_TEST_GGUF"), free_port()
    command = [program("llama-server"), "-m", gguf, "--host", "127.0.0.1", "--port", str(port)]
    command += ["-c", str(CONTEXT * SLOTS), "-np", str(SLOTS), "--threads", "1", "--metrics", "--jinja"]
    server = Llama(f"http://127.0.0.1:{port}")
    with serving(command, f"{server.url}/health", tmp_path / "llama-server.log"):
        yield server
