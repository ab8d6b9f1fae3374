"""The rows for a list of problems and for a library of references."""

import csv
import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import psycopg

from benchmarks.harness.bench import ROOT, Bench, Figure, require_equal
from benchmarks.harness.proofmill import PAYING, SEARCH_CODES, WORKER, check_ledger, producer
from benchmarks.harness.server import Pace
from models.billing.money import from_pico
from models.frozen import Json
from producer.exit_codes import Exit
from producer.inputs.references import read_references
from tests.support.services import PostgresServer, RedisServer
from worker.tools.library.index import Index

PROBLEMS, WORKERS, PAPERS = 60, 3, 200
# For each problem. The first cap pays for about half of the simulator's searches, and the second for all.
TIGHT, AMPLE = Decimal("0.05"), Decimal("0.25")
POLL_SECONDS = 0.02
PAPER_QUESTIONS = 250  # In a stand-in for a paper, which makes it about 60 kB.


def _table(bench: Bench, folder: Path) -> tuple[Path, int]:
    """The first rows of the user's table, or else GSM8K's questions."""
    count, path = bench.scaled(PROBLEMS), folder / "problems.csv"
    rows: list[list[str]] = [["problem", "answer"], *map(list, bench.problems)]
    if bench.table:
        with bench.table.open(encoding="utf-8", newline="") as file:
            rows = list(csv.reader(file))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows[: count + 1])
    return path, min(count, len(rows) - 1)


def problem_list(bench: Bench) -> Iterator[Figure]:
    """60 problems, detached, on three workers: up to a cap that is too low, and on under a higher one"""
    folder = bench.folder()
    table, count = _table(bench, folder)
    with RedisServer() as redis, PostgresServer() as postgres:
        url = postgres.new_database()
        run = partial(
            producer, bench, folder, env={"PROOFMILL_BROKER_URL": redis.url, "PROOFMILL_DATABASE_URL": url}
        )
        run("migrate", "--json").finish()
        for worker in [run("worker") for _ in range(WORKERS)]:
            worker.run_until(partial(worker.has_logged, "is ready"))
        with psycopg.connect(url, autocommit=True) as observer:

            def overnight(*words: object) -> tuple[Json, Decimal]:
                """The list once it has stopped, and the most that it had spent and reserved at any look."""
                name, most = run(*words, "--detach", "--json").finish()["run"], 0
                watch = run("watch", "--json")
                while watch.process.poll() is None:
                    [(now,)] = observer.execute("SELECT spent + held FROM runs WHERE id = %s", [name])
                    most = max(most, now)
                    time.sleep(POLL_SECONDS)
                return watch.finish((*SEARCH_CODES, Exit.PAUSED)), from_pico(most)

            with bench.measure(f"{count} problems", Pace(0.2, spread=0.5, scripted=True)) as measured:
                model = ("--model", "simulator", "--max-tokens", 16_000)
                short, most = overnight("submit", table, *model, "--budget", count * TIGHT)
                whole, _ = overnight("resume", "--budget", count * AMPLE)
        workers = run("ledger", "--by", "worker", "--json").finish()["groups"]
    check_ledger(whole, measured.traffic)
    require_equal("The state at the low cap", short["state"], "paused")
    require_equal("Workers that made calls", len(workers), WORKERS)
    reports = [
        (Path(whole["folder"]) / each["report"]).exists() for each in whole["problems"] if each["outcome"]
    ]
    require_equal("Problems with an outcome and a report", sum(reports), count)
    cap, spent = count * TIGHT, [Decimal(each["usd"]) for each in short["problems"]]
    yield Figure("Most spent and reserved, of the low cap", float(most / cap), "{:.2%}", at_most=1)
    yield Figure("Spent at the pause, of the low cap", float(sum(spent) / cap), "{:.1%}")
    yield Figure(
        "The least that a problem had by then, of an equal share",
        float(min(spent) / TIGHT),
        "{:.0%}",
        at_least=0.75,
    )
    yield Figure(
        "The most that a problem had by then, of an equal share",
        float(max(spent) / TIGHT),
        "{:.0%}",
        at_most=1.25,
    )
    yield Figure(
        "CPU for each call, reports included", 1000 * measured.meter.cpu / whole["calls"], "{:.1f} ms"
    )


def _papers(bench: Bench, folder: Path) -> None:
    """The user's papers, or else runs of GSM8K's questions, repeated as needed and numbered to differ."""
    questions = [question for question, _ in bench.problems]
    texts = ["\n\n".join(islice(cycle(questions), at, at + PAPER_QUESTIONS)) for at in range(PAPERS)]
    sources = [(f"{at}.md", text) for at, text in enumerate(texts)]
    if bench.papers:
        sources = [(each.name, each.document.text) for each in read_references([bench.papers]).papers]
    folder.mkdir()
    for number, (name, text) in enumerate(islice(cycle(sources), bench.scaled(PAPERS))):
        (folder / f"{number}-{Path(name).name}").write_text(f"Copy {number}.\n{text}", encoding="utf-8")


def _search(bench: Bench, label: str, *references: object) -> tuple[int, float, float]:
    """The worker's peak memory, the database's size, and the time to the first request."""
    folder, problem = bench.folder(), ROOT / "examples" / "starter_problem.md"
    with bench.measure(label, Pace(0.05, scripted=True)) as measured:
        summary = producer(bench, folder, "submit", problem, *references, *PAYING, "--json").finish()
    check_ledger(summary, measured.traffic)
    with closing(sqlite3.connect(folder / "results" / "proofmill.db")) as database:
        [(size,)] = database.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        endings = database.execute("SELECT ending FROM jobs WHERE channel = ':tool:library'").fetchall()
    answered = [json.loads(ending)["value"].get("queries") for (ending,) in endings]
    require_equal("Any look-up was answered", any(answered), bool(references))
    return measured.meter.peak_of(WORKER), size / 1e6, bench.costs[-1].first_request_seconds


def library(bench: Bench) -> Iterator[Figure]:
    """A search with a library of 200 papers, beside the same search without"""
    _papers(bench, papers := bench.folder() / "papers")
    began = time.process_time()
    [items] = read_references([papers]).arranged(0).items.values()
    read, index = time.process_time(), Index(items)
    yield Figure("Text", sum(len(item["text"].encode()) for item in items) / 1e6, "{:.1f} MB")
    yield Figure("CPU to read the folder", read - began, "{:.2f} s", at_most=5)
    yield Figure("CPU for a worker to index it", time.process_time() - read, "{:.2f} s", at_most=5)
    samples = [item["text"].split()[20:30] for item in items[:: len(items) // 50 + 1]]
    for name, ask in (("look-up", partial(index.look_up, limit=6)), ("quotation", index.around)):
        times = []
        for words in samples:
            began = time.process_time()
            ask(" ".join(words))
            times.append(time.process_time() - began)
        yield Figure(f"CPU for a {name} of ten words, median", 1000 * median(times), "{:.1f} ms", at_most=200)
    without, with_it = _search(bench, "no library"), _search(bench, "library", "--reference", papers)
    yield Figure("More memory of the worker", with_it[0] - without[0], "{:,} MB", at_most=100)
    yield Figure("More database", with_it[1] - without[1], "{:.1f} MB")
    yield Figure("More time to the first request", with_it[2] - without[2], "{:.2f} s")
