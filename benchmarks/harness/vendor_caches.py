"""The row for the input bill of a search with long references, under Anthropic's and OpenAI's cache rules."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import cycle

from benchmarks.harness.bench import ROOT, Bench, Figure, require_equal
from benchmarks.harness.cache_models import MarkedCache
from benchmarks.harness.patience import serving
from benchmarks.harness.proofmill import SEARCH_CODES, producer
from models.config.catalog import dated_prices
from models.exchange import Usage
from producer.simulator.search import script

MODELS = {"anthropic": "claude-opus-5-5", "openai-responses": "gpt-6.2-sol"}
REFERENCE_BYTES = 200_000
FIRST_TOKEN_SECONDS = 0.5  # Real ones, so that calls which start together find no entry of each other's.


def references(bench: Bench, size: int) -> str:
    """GSM8K's questions, up to that many bytes."""
    lines = []
    for question, _ in cycle(bench.problems):
        if (size := size - len(question.encode()) - 2) < 0:
            break
        lines.append(question)
    return "\n\n".join(lines)


def _search(bench: Bench, api: str) -> Iterator[Figure]:
    folder = bench.folder()
    (folder / "references.md").write_text(references(bench, REFERENCE_BYTES))
    with serving(MarkedCache(api, script, FIRST_TOKEN_SECONDS)) as server:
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
    inputs = [usage for _, usage in server.inputs]
    require_equal("Calls in the ledger", summary["calls"], len(inputs))
    rates = dated_prices(MODELS[api]).period(datetime.now(UTC)).rates
    usd, tokens = sum(map(rates.cost, inputs)), sum(usage.input for usage in inputs)
    yield Figure(f"{api}: calls", len(inputs), "{}")
    yield Figure(f"{api}: input tokens a call", tokens / len(inputs), "{:,.0f}")
    yield Figure(f"{api}: input bill", float(usd), "${:.2f}")
    yield Figure(
        f"{api}: as a share of uncached input", float(usd / rates.cost(Usage(miss=tokens))), "{:.1%}"
    )


def vendor_caches(bench: Bench) -> Iterator[Figure]:
    """The input bill of a search with 200 kB of references, under two vendors' cache rules"""
    for api in MODELS:
        yield from _search(bench, api)
