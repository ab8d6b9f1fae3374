"""The rows for calls that wait at a provider."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from benchmarks.harness.bench import ITEMS, Bench, Figure, Words, require_equal
from benchmarks.harness.processes import Meter, kill_descendants
from benchmarks.harness.proofmill import WORKER, producer
from models.config.catalog import dated_prices
from producer.exit_codes import Exit
from producer.simulator.script import ScriptedReply
from tests.support.batches import Batches

MODELS = {"openai-responses": "gpt-6.2-sol", "openai-chat": "gpt-6.2-sol", "anthropic": "claude-sonnet-5-5"}
# As the server sees them. At `create` the batch is on its way but never arrives; Anthropic has no upload.
STAGES = ("upload", "upload done", "create", "create done", "poll", "results done")
IDLE_SECONDS = 30
QUICK_PAUSE = {"PROOFMILL_RETRY_SECONDS": "0.02"}


@contextmanager
def serving(server: Any) -> Iterator[Any]:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


def _vendor(api: str) -> Any:
    return Batches(api, lambda asked: ScriptedReply("The answer is \\boxed{7}."))


def _sweep(server: Any, patience: str) -> Words:
    suite = ("--suite", "gsm8k", "--data", ITEMS, "--arms", "lowx1", "--max-tokens", 4096)
    model = ("--model", MODELS[server.api], "--base-url", server.url, "--api", server.api)
    return ("sweep", *suite, *model, "--budget", 100_000, "--patience", patience, "--json")


def _count(folder: Path, rows: str) -> int:
    time.sleep(0.2)  # So that counting leaves the processor to the worker.
    try:
        with closing(sqlite3.connect(f"file:{folder}/results/proofmill.db?mode=ro", uri=True)) as database:
            return int(database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])
    except sqlite3.OperationalError:  # It is not set up yet.
        return 0


def _kill_at(bench: Bench, folder: Path, words: Words, server: Any, stage: str) -> None:
    """The server holds the request until everything is dead. Of results, it first sends half."""
    reached, killed = threading.Event(), threading.Event()

    def hold(now: str, handler: Any) -> bool:
        if now != stage or reached.is_set():
            return False
        if stage == "results done":
            handler.begin(200, {"Content-Length": len(handler.answer)})
            handler.wfile.write(handler.answer[: len(handler.answer) // 2])
        reached.set()
        killed.wait()
        handler.close_connection = True
        return True

    server.at = hold
    command = producer(bench, folder, *words)
    command.run_until(reached.is_set)
    if stage == "results done":
        command.run_until(lambda: _count(folder, "replies"))
    kill_descendants()
    killed.set()


def _killed_sweep(bench: Bench, api: str) -> Iterator[Figure]:
    calls = max(1000, bench.scaled(10_000))  # Half of the results must fill a transaction.
    folder, resume = bench.folder(calls), ("resume", "--json")
    with serving(_vendor(api)) as server:
        stages = [stage for stage in STAGES if api != "anthropic" or "upload" not in stage]
        words = _sweep(server, "24h")
        for stage in stages:
            _kill_at(bench, folder, words, server, stage)
            words = resume
            if stage == "create":  # The batch is looked for in vain, until the run pauses.
                producer(bench, folder, *resume, env=QUICK_PAUSE).finish(codes=[Exit.PAUSED])
                words = ("retry", "--json")
        done = _count(folder, "jobs WHERE state = 'done'")
        producer(bench, folder, *resume).run_until(
            lambda: _count(folder, "jobs WHERE state = 'done'") > done + 9
        )
        kill_descendants()  # While replies are being graded.
        summary = producer(bench, folder, *resume).finish()
    require_equal("The run's state", (summary["state"], summary["failures"]), ("done", {}))
    require_equal("Questions answered", len(server.bought), calls)
    rates, bill = dated_prices(MODELS[api]).period(datetime.now(UTC)).rates, server.bill()
    standard = (
        sum(bill[name] * getattr(rates, name) for name in ("hit", "miss", "cache_write", "output")) / 10**6
    )
    require_equal("Twice the ledger's dollars", 2 * Decimal(summary["usd"]), standard)
    yield Figure(f"{api}: kills", len(stages) + 1, "{}")
    yield Figure(f"{api}: batches", len(server.batches), "{}")
    yield Figure(
        f"{api}: share of the standard price",
        float(Decimal(summary["usd"]) / standard),
        "{:.2%}",
        at_most=0.5,
    )
    yield Figure(f"{api}: calls bought twice", len(server.turns) - calls, "{}", at_most=0)
    yield Figure(
        f"{api}: unsettled calls, of the batch that never arrived", summary["unsettled"]["calls"], "{:,}"
    )


def batch_kills(bench: Bench) -> Iterator[Figure]:
    """10,000 calls through each batch interface, with kill -9 at each stage"""
    for api in MODELS:
        yield from _killed_sweep(bench, api)


def _waiting(bench: Bench, name: str, patience: str) -> Iterator[Figure]:
    calls = bench.scaled(50_000)
    folder = bench.folder(calls)
    with serving(_vendor("openai-responses")) as server:
        server.hold = True
        with Meter() as sending:
            producer(bench, folder, *_sweep(server, patience), "--detach").finish()
            watcher = producer(bench, folder, "watch")
            watcher.run_until(lambda: len(server.turns) >= calls)
            watcher.run_until(lambda: _count(folder, "jobs WHERE state = 'submitted'") == calls)
            watcher.process.kill()
            watcher.process.wait()
        with Meter() as idle:
            time.sleep(IDLE_SECONDS)
        began = time.monotonic()
        status = producer(bench, folder, "status", "--json").finish()
        seconds = time.monotonic() - began
        kill_descendants()
    require_equal("Calls at the provider", sum(each["calls"] for each in status["submitted"]), calls)
    require_equal("Workers", status["workers"], 1)
    yield Figure(f"{name}: share of a core while they wait", idle.cpu / idle.seconds, "{:.1%}", at_most=0.1)
    yield Figure(f"{name}: the worker's memory while they wait", idle.peak_of(WORKER), "{:,} MB", at_most=300)
    yield Figure(f"{name}: its peak while sending", sending.peak_of(WORKER), "{:,} MB", at_most=300)
    yield Figure(f"{name}: `status`", seconds, "{:.2f} s")


def waiting(bench: Bench) -> Iterator[Figure]:
    """50,000 jobs that wait at the provider, in batches and in a completion window"""
    yield from _waiting(bench, "Batches", "24h")
    yield from _waiting(bench, "Window", "8h")
