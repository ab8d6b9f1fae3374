"""Runs the real `producer` command against the benchmark's server, and checks its ledger."""

from collections.abc import Mapping
from pathlib import Path

from benchmarks.harness.bench import ITEMS, Bench, Command, Measured, Words, require_equal
from benchmarks.harness.server import Pace, Traffic
from models.frozen import Json

MAX_TOKENS = 4096
PAYING = ("--model", "simulator", "--budget", 100_000)
SEARCH_CODES = (0, 3)  # A search that ends without a proof has still done its work.
WORKER = "producer.stack.process"


def producer(bench: Bench, folder: Path, *words: object, env: Mapping[str, str] | None = None) -> Command:
    return Command(
        folder,
        [bench.programs / "producer", *words],
        {"PROOFMILL_SIMULATOR_URL": bench.server.url, **(env or {})},
    )


def sweep_words(at_once: int, arm: str = "offx1") -> Words:
    suite = ("--suite", "gsm8k", "--data", ITEMS, "--arms", arm, "--max-tokens", MAX_TOKENS)
    return ("sweep", *suite, *PAYING, "--concurrency", at_once, "--json")


def search_words(problem: Path, explorers: int, rounds: int) -> Words:
    return ("submit", problem, "--explorers", explorers, "--rounds", rounds, *PAYING, "--json")


def settled_tokens(summary: Json) -> int:
    return sum(summary["tokens"][name] for name in ("hit", "miss", "output"))


def check_ledger(summary: Json, traffic: Traffic) -> None:
    require_equal("The run's state", summary["state"], "done")
    require_equal("Failed jobs", summary["failures"], {})
    require_equal("Calls in the ledger", summary["calls"], len(traffic.calls))
    require_equal("Tokens in the ledger", settled_tokens(summary), traffic.tokens)


def check_sweep(summary: Json, traffic: Traffic, items: int) -> None:
    check_ledger(summary, traffic)
    require_equal("Questions asked", traffic.prompts, items)


def sweep(
    bench: Bench,
    label: str,
    pace: Pace,
    items: int,
    at_once: int,
    arm: str = "offx1",
    env: Mapping[str, str] | None = None,
) -> tuple[Measured, Path]:
    """On the embedded stack. Also returns the folder that it ran in."""
    folder = bench.folder(items)
    with bench.measure(label, pace) as measured:
        summary = producer(bench, folder, *sweep_words(at_once, arm), env=env).finish()
    check_sweep(summary, measured.traffic, items)
    return measured, folder


def search(bench: Bench, latency: float, problem: Path, explorers: int, rounds: int) -> tuple[Measured, Path]:
    folder = bench.folder()
    label = f"{problem.stem}, {explorers} × {rounds}"
    with bench.measure(label, Pace(latency, scripted=True)) as measured:
        summary = producer(bench, folder, *search_words(problem, explorers, rounds)).finish(SEARCH_CODES)
    check_ledger(summary, measured.traffic)
    return measured, folder
