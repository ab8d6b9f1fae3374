"""The rows in which one call waits for another, and the prefix cache that such calls share."""

import signal
import sqlite3
import statistics
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import closing
from functools import cache, partial
from itertools import groupby
from pathlib import Path

from benchmarks.harness import proofmill
from benchmarks.harness.bench import COMMAND_SECONDS, ROOT, Bench, Figure, Measured
from benchmarks.harness.server import Pace

STARTER = ROOT / "examples" / "starter_problem.md"
# The simulator has no proof of this one, so the search plays every round.
UNSOLVED = ROOT / "benchmarks" / "open_problem.md"
CALL_SECONDS = 1

Interval = tuple[float, float]


def _waits(chain: Iterable[Interval]) -> list[float]:
    """The gaps in which no call of the chain was open: one before each step but the first."""
    (_, busy_until), *later = sorted(chain)
    gaps = []
    for start, end in later:
        if start >= busy_until:
            gaps.append(start - busy_until)
        busy_until = max(busy_until, end)
    return gaps


def _chains(calls: Iterable[tuple[Hashable, float, float]]) -> Iterable[list[Interval]]:
    chains = defaultdict(list)
    for key, start, end in calls:
        chains[key].append((start, end))
    return chains.values()


def _critical_calls(folder: Path) -> int:
    """Calls that must follow one another: those of no route, and between them the longest route's steps."""
    with closing(sqlite3.connect(folder / "results" / "proofmill.db")) as database:
        calls = database.execute(
            "SELECT route, started_at, ended_at FROM calls ORDER BY started_at"
        ).fetchall()
    stages = (stage for _, stage in groupby(calls, key=lambda call: call[0] is None))
    return sum(max(len(_waits(chain)) + 1 for chain in _chains(stage)) for stage in stages)


@cache
def _wide_search(bench: Bench) -> tuple[Measured, Path]:
    return proofmill.search(bench, CALL_SECONDS, UNSOLVED, explorers=16, rounds=bench.scaled(3))


def search(bench: Bench) -> Iterator[Figure]:
    """A search of 16 explorers × 3 rounds, calls of 1 s"""
    measured, folder = _wide_search(bench)
    critical, taken = _critical_calls(folder) * CALL_SECONDS, measured.traffic.span
    yield Figure("Critical path", critical, "{} s")
    yield Figure("First request to last reply", taken, "{:.2f} s")
    yield Figure("Time over the critical path", taken / critical, "{:.3f}×", at_most=1.15)


def _wait_figures(name: str, waits: list[float]) -> Iterator[Figure]:
    yield Figure(f"{name}: median of {len(waits)}", 1000 * statistics.median(waits), "{:.0f} ms", at_most=50)
    yield Figure(f"{name}: longest", 1000 * max(waits), "{:.0f} ms")


def successor(bench: Bench) -> Iterator[Figure]:
    """From the end of a reply to the request that waited for it"""
    measured, _ = proofmill.search(bench, 0.2, UNSOLVED, explorers=1, rounds=bench.scaled(5))
    calls = measured.traffic.calls
    yield from _wait_figures("A search of one route", _waits((call.arrived, call.ended) for call in calls))

    # While its votes disagree, an item buys more samples. Slots are ample, so none waits for one.
    pace = Pace(CALL_SECONDS, spread=0.5, scripted=True)
    measured, _ = proofmill.sweep(bench, "32 items, offx8", pace, items=32, at_once=256, arm="offx8")
    items = _chains((call.prompt, call.arrived, call.ended) for call in measured.traffic.calls)
    yield from _wait_figures("A sweep of 32 items", [wait for item in items for wait in _waits(item)])


def start(bench: Bench) -> Iterator[Figure]:
    """From a start in an empty folder to the first request"""
    for name, run in {
        "submit": partial(proofmill.search, bench, 0, UNSOLVED, explorers=1, rounds=1),
        "sweep": partial(proofmill.sweep, bench, "12 items", Pace(0), items=12, at_once=64),
    }.items():
        runs = (run()[0] for _ in range(bench.repeats))
        seconds = statistics.median(each.traffic.calls[0].arrived - each.meter.started for each in runs)
        yield Figure(f"`producer {name}`", seconds, "{:.2f} s", at_most=2)


def _first_request(bench: Bench, items: int) -> float:
    """The sweep is interrupted once it has begun."""
    folder = bench.folder(items)
    with bench.measure(f"{items:,} items", Pace(CALL_SECONDS)) as measured:
        command = proofmill.producer(bench, folder, *proofmill.sweep_words(64))
        command.run_until(lambda: measured.traffic.calls)
        command.process.send_signal(signal.SIGINT)
        command.process.wait(COMMAND_SECONDS)
    return measured.traffic.calls[0].arrived - measured.meter.started


def large_start(bench: Bench) -> Iterator[Figure]:
    """From the start of a sweep of 100,000 items to its first request"""
    items = bench.scaled(100_000)
    seconds = statistics.median(_first_request(bench, items) for _ in range(bench.repeats))
    yield Figure(f"`producer sweep`, {items:,} items", seconds, "{:.2f} s", at_most=3)


def prefix_cache(bench: Bench) -> Iterator[Figure]:
    """The share of a search's input that hits the prefix cache"""
    for measured, _ in (proofmill.search(bench, CALL_SECONDS, STARTER, 4, 2), _wide_search(bench)):
        bill = measured.traffic.simulator.bill()
        tokens = bill["hit"] + bill["miss"]
        yield Figure(f"{measured.label}: hits among {tokens:,} tokens", bill["hit"] / tokens, "{:.1%}")
