"""The row for the input bill of a search with long references, under Anthropic's and OpenAI's cache rules."""

import hashlib
import threading
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import cycle
from typing import Any

from benchmarks.harness.bench import ROOT, Bench, Figure, require_equal
from benchmarks.harness.patience import serving
from benchmarks.harness.proofmill import SEARCH_CODES, producer
from models.config.catalog import dated_prices
from models.exchange import CHARACTERS_PER_TOKEN, Usage
from models.frozen import Json
from producer.simulator.search import script
from tests.support.wire import Wire

MODELS = {"anthropic": "claude-opus-5-5", "openai-responses": "gpt-6.2-sol"}
REFERENCE_BYTES = 200_000
LIFETIMES = {"5m": 300, "30m": 1800, "1h": 3600, "12h": 43_200}
CALL_SECONDS = 600  # On the server's own clock, which moves only when a reply ends.
FIRST_TOKEN_SECONDS = 0.5  # Real ones, so that calls which start together find no entry of each other's.


def _prefixes(body: Json) -> list[tuple[bytes, int, str | None]]:
    """At the end of each part of the prompt: a hash, the tokens so far, and the lifetime if it is marked."""
    options = body.get("prompt_cache_options") or {}
    contents = [
        body.get("system") or [],
        *(turn["content"] for turn in body.get("messages") or body["input"]),
    ]
    parts = [part for each in contents for part in ([{"text": each}] if isinstance(each, str) else each)]
    running, size, found = hashlib.sha256(), 0, []
    for part in parts:
        running.update(part["text"].encode())
        size += len(part["text"])
        implicit = "input" in body and options.get("mode") != "explicit" and part is parts[-1]
        lifetime = None
        if mark := part.get("cache_control"):
            lifetime = mark.get("ttl", "5m")
        elif implicit or "prompt_cache_breakpoint" in part:
            lifetime = options.get("ttl", "30m")
        found.append((running.digest(), size // CHARACTERS_PER_TOKEN, lifetime))
    return found


class _Caching(Wire):
    """A prefix is written at a mark, once the reply has begun. Its life counts from the request's start."""

    def __init__(self, api: str) -> None:
        super().__init__(api, script)
        self.inputs: list[Usage] = []
        self._clock, self._expiry, self._lock = 0, Counter[bytes](), threading.Lock()

    def turn(self, seen: Any) -> Any:
        prefixes = _prefixes(seen.body)
        marked = [each for each in prefixes if each[2]]
        _, reach, lifetime = marked[-1] if marked else (b"", 0, None)
        with self._lock:
            start = self._clock
            hit = max(
                (size for name, size, _ in prefixes if size <= reach and self._expiry[name] > start),
                default=0,
            )
        time.sleep(FIRST_TOKEN_SECONDS)
        with self._lock:
            self._expiry |= Counter({name: start + LIFETIMES[life] for name, _, life in marked if life})
            self._clock = max(self._clock, start + CALL_SECONDS)
            turn = super().turn(seen)
        usage = Usage(hit=hit, cache_write=reach - hit, miss=prefixes[-1][1] - reach)
        long = {f"cache_write_{lifetime}": usage.cache_write} if lifetime in ("1h", "12h") else {}
        self.inputs.append(usage.model_copy(update=long))
        return replace(turn, usage=usage.model_copy(update={"output": turn.usage.output}))


def _search(bench: Bench, api: str) -> Iterator[Figure]:
    folder, lines, size = bench.folder(), [], 0
    for question, _ in cycle(bench.problems):
        if (size := size + len(question.encode()) + 2) > REFERENCE_BYTES:
            break
        lines.append(question)
    (folder / "references.md").write_text("\n\n".join(lines))
    with serving(_Caching(api)) as server:
        summary = producer(
            *(
                bench,
                folder,
                "submit",
                ROOT / "examples" / "starter_problem.md",
                "--reference",
                "references.md",
            ),
            *("--model", MODELS[api], "--base-url", server.url, "--budget", 100_000, "--json"),
        ).finish(SEARCH_CODES)
    require_equal("Calls in the ledger", summary["calls"], len(server.inputs))
    rates = dated_prices(MODELS[api]).period(datetime.now(UTC)).rates
    usd, tokens = sum(map(rates.cost, server.inputs)), sum(usage.input for usage in server.inputs)
    yield Figure(f"{api}: calls", len(server.inputs), "{}")
    yield Figure(f"{api}: input tokens a call", tokens / len(server.inputs), "{:,.0f}")
    yield Figure(f"{api}: input bill", float(usd), "${:.2f}")
    yield Figure(
        f"{api}: as a share of uncached input", float(usd / rates.cost(Usage(miss=tokens))), "{:.1%}"
    )


def vendor_caches(bench: Bench) -> Iterator[Figure]:
    """The input bill of a search with 200 kB of references, under two vendors' cache rules"""
    for api in MODELS:
        yield from _search(bench, api)
