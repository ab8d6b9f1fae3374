"""The rows that load one machine, or a fleet on it, with many calls."""

import csv
import json
import random
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import cycle, islice, product
from pathlib import Path

from benchmarks.harness.bench import Bench, Figure, require_equal
from benchmarks.harness.processes import Meter
from benchmarks.harness.proofmill import WORKER, check_sweep, producer, sweep, sweep_words
from benchmarks.harness.server import Pace
from tests.support.services import PostgresServer, RedisServer, self_signed

STREAM_SECONDS = 40  # Longer than a lease, so that each must be renewed.
SLOTS = 64
FLEET_WAVES = 10
FLEET_PACE = Pace(2)
COUNT_SECONDS = 0.25  # Between two counts of the workers' connections.
FLAT = 1.2  # The most that memory may grow, for ten times the calls, and still be called flat.


def throughput(bench: Bench) -> Iterator[Figure]:
    """5,000 calls of 10 s, 1,000 at once"""
    waves, at_once, pace = 5, bench.scaled(1000), Pace(10)
    measured, _ = sweep(bench, "throughput", pace, waves * at_once, at_once)
    ideal = waves * pace.latency
    yield Figure("Share of ideal throughput", ideal / measured.traffic.span, "{:.1%}", at_least=0.9)
    yield Figure("Peak memory", measured.meter.peak_megabytes, "{:,.0f} MB", at_most=1000)


def _streams(bench: Bench, name: str, env: dict[str, str]) -> Iterator[Figure]:
    count, rate = bench.scaled(500), 50
    pace = Pace(0, tokens=STREAM_SECONDS * rate, tokens_per_second=rate)
    measured, folder = sweep(bench, f"streams, {name}", pace, count, count, env=env)
    calls = measured.traffic.calls
    require_equal("Streams at once", measured.traffic.most_at_once, count)
    cores = measured.meter.cores(calls[count - 1].arrived, min(call.ended for call in calls))
    yield Figure(f"{name}: cores in use while all are open", cores, "{:.2f}", at_most=1)
    slowest = max(call.ended - call.arrived for call in calls)
    yield Figure(f"{name}: tokens a second that the slowest stream was sent", pace.tokens / slowest, "{:.1f}")
    with closing(sqlite3.connect(folder / "results" / "proofmill.db")) as database:
        [(lost,)] = database.execute("SELECT sum(crashes) FROM jobs")
    yield Figure(f"{name}: leases lost", lost, "{}", at_most=0)


def streams(bench: Bench) -> Iterator[Figure]:
    """500 streams at once, of 50 tokens a second each, without TLS and with it"""
    yield from _streams(bench, "HTTP", {})
    certificate = self_signed(bench.folder())
    secure = {"PROOFMILL_SIMULATOR_URL": bench.server.listen(certificate), "SSL_CERT_FILE": certificate}
    yield from _streams(bench, "HTTPS", secure)


def _fleet(bench: Bench, workers: int) -> tuple[float, int]:
    """Calls a second, and the most connections that any one worker held."""
    calls = bench.scaled(FLEET_WAVES) * SLOTS * workers
    folder = bench.folder(calls)
    with RedisServer() as redis, PostgresServer() as postgres, postgres.connect() as observer:
        env = {"PROOFMILL_BROKER_URL": redis.url, "PROOFMILL_DATABASE_URL": postgres.new_database()}
        producer(bench, folder, "migrate", "--json", env=env).finish()
        members = [
            producer(bench, folder, "worker", "--concurrency", SLOTS, env=env | {"PGAPPNAME": f"worker {n}"})
            for n in range(workers)
        ]
        for member in members:
            member.run_until(partial(member.has_logged, "is ready"))
        connections: Counter[str] = Counter()

        def count_connections() -> bool:
            names = "SELECT application_name FROM pg_stat_activity WHERE application_name LIKE 'worker %'"
            connections.update(Counter(name for (name,) in observer.execute(names)) - connections)
            time.sleep(COUNT_SECONDS)
            return len(measured.traffic.calls) >= calls

        with bench.measure(f"fleet of {workers}", FLEET_PACE) as measured:
            command = producer(bench, folder, *sweep_words(SLOTS * workers), env=env)
            command.run_until(count_connections)
            summary = command.finish()
        for member in members:
            member.process.kill()
            member.process.wait()
    check_sweep(summary, measured.traffic, calls)
    require_equal("Workers seen by PostgreSQL", len(connections), workers)
    return calls / measured.traffic.span, max(connections.values())


def fleet(bench: Bench) -> Iterator[Figure]:
    """1, 2 and 4 workers of 64 slots, calls of 2 s, on PostgreSQL"""
    rates, connections = {}, {}
    for workers in (1, 2, 4):
        rates[workers], connections[workers] = _fleet(bench, workers)
        ideal = workers * SLOTS / FLEET_PACE.latency
        yield Figure(f"Calls a second, fleet of {workers} (ideal: {ideal:g})", rates[workers], "{:.1f}")
    for workers in (2, 4):
        linear = workers * rates[1]
        yield Figure(f"Share of linear, fleet of {workers}", rates[workers] / linear, "{:.1%}", at_least=0.9)
    yield Figure("Most connections of one worker", max(connections.values()), "{}", at_most=10)


def _status_seconds(bench: Bench, folder: Path) -> float:
    start = time.monotonic()
    producer(bench, folder, "status", "--json").finish()
    return time.monotonic() - start


def _size(bench: Bench, calls: int) -> tuple[Figure, Figure, list[Figure]]:
    """The time per call, the worker's memory, and how long the results and `status` take."""
    folder, name = bench.folder(calls), f"{calls:,} calls"
    with bench.measure(name, Pace(0)) as measured:
        command = producer(bench, folder, *sweep_words(256))
        command.run_until(lambda: len(measured.traffic.calls) >= calls / 2)
        status = {"halfway": _status_seconds(bench, folder)}
        summary = command.finish()
    check_sweep(summary, measured.traffic, calls)
    status["when done"] = _status_seconds(bench, folder)
    results = Figure(
        f"{name}: results, after the last reply",
        bench.costs[-1].after_last_reply_seconds,
        "{:.1f} s",
        at_most=15,
    )
    return (
        Figure(f"{name}: time per call", 1000 * measured.traffic.span / calls, "{:.2f} ms"),
        Figure(f"{name}: the worker's peak memory", measured.meter.peak_of(WORKER), "{:,} MB"),
        [
            results,
            *(
                Figure(f"{name}: `status` {when}", took, "{:.2f} s", at_most=1)
                for when, took in status.items()
            ),
        ],
    )


def growth(bench: Bench) -> Iterator[Figure]:
    """10,000 and 100,000 calls that are answered at once"""
    times, memories = [], []
    for calls in (10_000, 100_000):
        per_call, memory, waits = _size(bench, bench.scaled(calls))
        yield from (per_call, memory, *waits)
        times.append(per_call.value)
        memories.append(memory.value)
    yield Figure("Time per call, large over small", times[1] / times[0], "{:.2f}×", at_most=1.2)
    yield Figure("Worker memory, large over small", memories[1] / memories[0], "{:.2f}×", at_most=FLAT)


def importing(bench: Bench) -> Iterator[Figure]:
    """Importing and scoring 340,000 samples: 80 of each of 7 models, on each item"""
    folder, draw, count = bench.folder(), random.Random(0), 0
    with (folder / "samples.jsonl").open("w") as file:
        for number, (question, key) in enumerate(islice(cycle(bench.problems), bench.scaled(608))):
            ease = draw.betavariate(1.5, 0.3)
            for model, _ in product(range(7), range(80)):
                answer = key if draw.random() < ease else draw.randrange(6)
                row = {"id": number, "question": question, "answer": key, "reply": f"#### {answer}"}
                row |= {"model": f"model {model}", "output_tokens": draw.randrange(100, 9000)}
                print(json.dumps(row), file=file)
                count += 1
    with Meter() as meter:
        summary = producer(bench, folder, "import", "samples.jsonl", "--json").finish()
    with Path(summary["folder"], "samples.csv").open(newline="") as file:
        require_equal("Samples in the export", sum(1 for _ in csv.DictReader(file)), count)
    yield Figure("Time", meter.seconds, "{:.1f} s", at_most=60)
    yield Figure("Peak memory", meter.peak_megabytes, "{:,.0f} MB", at_most=1000)
