"""The rows for one long conversation: an auditor that runs experiment after experiment."""

import random
import sqlite3
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.harness.bench import Bench, Figure, require_equal
from benchmarks.harness.cache_models import cache_model
from benchmarks.harness.patience import serving
from benchmarks.harness.proofmill import producer
from benchmarks.harness.vendor_caches import references
from producer.simulator.script import Asked, ScriptedReply
from tests.support.wire import Wire

MODELS = {"deepseek": "deepseek-v4-pro", "anthropic": "claude-opus-5-5", "openai-responses": "gpt-6.2-sol"}
AUDITOR = "# Your task: audit a written argument"
PROBLEM = (
    "Let $n$ be a positive integer, and let $S(n) = 1 + 3 + \\dots + (2n - 1)$ be the sum of the first $n$ "
    "odd positive integers. Prove that $S(n)$ is a perfect square for every such $n$.\n"
)
PROOF = (
    "We show by induction that $S(n) = n^2$. For $n = 1$ both sides are 1.\n"
    "If $S(n) = n^2$, then $S(n + 1) = n^2 + 2n + 1 = (n + 1)^2$, which completes the proof.\n"
)
CACHED_TURNS = 20
REFERENCE_BYTES = 50_000
SHORT, LONG = 100, 1000  # Turns.
TURN_BYTES = 1000  # Of a reply, and of an experiment's output.
WINDOW = 20  # Turns behind an early or a late time.
ROOMY_MODEL = """[models.roomy]
api = "deepseek"
base_url = "{url}"
context = 100_000_000
max_output = 64_000
free = true
"""


class _Auditor:
    """A script whose auditor passes the proof in its last turn, and whose hunter finds nothing."""

    def __init__(self, turns: int, *, wordy: bool = False) -> None:
        self._turns, self._wordy = turns, wordy
        self.calls = 0

    def __call__(self, asked: Asked) -> ScriptedReply:
        if AUDITOR not in asked.prompt:
            return ScriptedReply("<report>Nothing.</report>")
        self.calls += 1
        if self.calls >= self._turns:
            return ScriptedReply("<verdict>PASS</verdict>")
        if not self._wordy:  # With thinking, as a real reply has, DeepSeek cannot reuse what it wrote.
            return ScriptedReply(f"<experiment>print({self.calls})</experiment>", "Let me try that.")
        text = random.Random(self.calls).randbytes(TURN_BYTES // 2).hex()
        return ScriptedReply(f'<experiment>print("{text}"[::-1])</experiment>')


def _audit(bench: Bench, folder: Path, auditor: _Auditor, turns: int, *options: object) -> None:
    (folder / "problem.md").write_text(PROBLEM)
    (folder / "proof.md").write_text(PROOF)
    words = ("audit", "problem.md", "proof.md", "--final-auditors", 1, "--experiments", turns - 1)
    producer(bench, folder, *words, "--budget", 100_000, "--json", *options).finish()
    require_equal("The auditor's calls", auditor.calls, turns)


def _share_cached(bench: Bench, api: str, reference_bytes: int) -> float:
    folder, auditor = bench.folder(), _Auditor(CACHED_TURNS)
    (folder / "references.md").write_text(references(bench, reference_bytes))
    cited = ("--reference", "references.md") if reference_bytes else ()
    with serving(cache_model(api, auditor)) as server:
        _audit(bench, folder, auditor, CACHED_TURNS, "--model", MODELS[api], "--base-url", server.url, *cited)
    inputs = [usage for prompt, usage in server.inputs if AUDITOR in prompt]
    return float(sum(usage.hit for usage in inputs) / sum(usage.input for usage in inputs))


def cache_hits(bench: Bench) -> Iterator[Figure]:
    """The share of a 20-turn conversation's input that three vendors' caches serve"""
    for api in MODELS:
        for name, size in (("a small problem", 0), ("50 kB of references", REFERENCE_BYTES)):
            yield Figure(f"{api}: {name}", _share_cached(bench, api, size), "{:.1%}", at_least=0.9)


class _Timed(Wire):
    """A server that notes the seconds from the end of each of the auditor's replies to its next request."""

    def __init__(self, auditor: _Auditor) -> None:
        super().__init__("deepseek", auditor)
        self.gaps: list[float] = []
        self.turns_held = 0  # The user turns of full length in the auditor's latest request.
        self._ended: float | None = None

    def respond(self, handler: Any) -> None:
        arrived, from_auditor = time.monotonic(), AUDITOR in handler.seen.prompt
        if from_auditor and self._ended is not None:
            self.gaps.append(arrived - self._ended)
        super().respond(handler)
        if from_auditor:
            self._ended = time.monotonic()
            messages = handler.seen.body["messages"]
            self.turns_held = sum(len(each["content"]) >= TURN_BYTES for each in messages[::2])
        self.requests.clear()  # A thousand turns' prompts would take gigabytes.
        self.tries.clear()


def _long_audit(bench: Bench, turns: int) -> tuple[int, list[float]]:
    """The bytes that the database uses in the end, and the gaps between the turns."""
    folder, auditor = bench.folder(), _Auditor(turns, wordy=True)
    with serving(_Timed(auditor)) as server:
        (folder / "proofmill.toml").write_text(ROOMY_MODEL.format(url=server.url))
        _audit(bench, folder, auditor, turns, "--model", "roomy")
    require_equal("The task and the outputs in the last request", server.turns_held, turns)
    with closing(sqlite3.connect(folder / "results" / "proofmill.db")) as database:
        pages, free, size = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
    return (pages - free) * size, server.gaps


def growth(bench: Bench) -> Iterator[Figure]:
    """The database's growth and the time between turns, in conversations of 100 and 1,000 turns"""
    fixed, _ = _long_audit(bench, 1)
    per_turn = []
    for turns in (max(2, bench.scaled(SHORT)), max(2, bench.scaled(LONG))):
        size, gaps = _long_audit(bench, turns)
        per_turn.append((size - fixed) / (turns - 1))
        yield Figure(f"{turns:,} turns: database growth a turn", per_turn[-1], "{:,.0f} bytes")
        for name, some in (("early", gaps[:WINDOW]), ("late", gaps[-WINDOW:])):
            yield Figure(
                f"{turns:,} turns: from a reply to the next request, {name}",
                statistics.median(some),
                "{:.3f} s",
            )
    yield Figure(
        "Growth a turn, the longer over the shorter", per_turn[1] / max(per_turn[0], 1), "{:.2f}", at_most=1.5
    )
