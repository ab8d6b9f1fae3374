"""How long a report takes to write, and to open in Chromium.

    python benchmarks/report_open.py --calls 10000 --reasoning 0 20000

Runs a one-arm sweep on the simulator. Its replies are short, so each size in --reasoning gives every call
that many characters of random words as its reasoning, which pack about as badly as real prose.
"""

import argparse
import dataclasses
import os
import random
import shutil
import statistics
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from models.config.settings import Settings
from models.store.database import Database
from models.store.stored_run import Exchange, StoredRun
from producer.report.page import write_report

REPEATS = 5


class Wordy(StoredRun):
    reasoning = 0

    def transcript(self, job_id: int | None = None) -> Iterator[Exchange]:
        seeded = random.Random(0)
        words = ["".join(seeded.choices(string.ascii_lowercase, k=seeded.randint(1, 8))) for _ in range(500)]
        text = " ".join(seeded.choices(words, k=400_000))
        for exchange in super().transcript(job_id):
            if self.reasoning and exchange.reply:
                start = seeded.randrange(len(text) - self.reasoning)
                reply = exchange.reply.model_copy(update={"reasoning": text[start : start + self.reasoning]})
                exchange = dataclasses.replace(exchange, reply=reply)
            yield exchange


def sweep(folder: Path, calls: int) -> Wordy:
    rows = (f"What is {n} + 1?,{n + 1}\n" for n in range(calls))
    (folder / "items.csv").write_text("question,answer\n" + "".join(rows))
    flags = f"--suite custom --data items.csv --n {calls} --arms offx1 --model simulator --budget 1000 --json"
    command = [Path(sys.executable).with_name("producer"), "sweep", *flags.split(), "--concurrency", "256"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PROOFMILL_")}
    subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    database = Database(Settings(results_dir=folder / "results"))
    return Wordy(database, StoredRun.find(database, None).row)


def open_seconds(browser: Browser, report: Path) -> float:
    """From navigation until the list of calls, the last thing to be drawn, can be used."""
    with browser.new_page() as page:
        start = time.perf_counter()
        page.goto(report.as_uri())
        page.wait_for_selector("#calls tbody tr")
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--reasoning", type=int, nargs="+", default=[0, 20_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        run = sweep(Path(folder), options.calls)
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
        )
        print("calls  reasoning  file MB  write CPU s  open s (median, worst)")
        for run.reasoning in options.reasoning:
            start = time.process_time()
            report = write_report(run, Path(folder))
            written = time.process_time() - start
            opened = [open_seconds(browser, report) for _ in range(REPEATS)]
            print(
                f"{run.totals().calls:5}  {run.reasoning:9}  {report.stat().st_size / 1e6:7.1f}  "
                f"{written:11.2f}  {statistics.median(opened):.2f}, {max(opened):.2f}"
            )


if __name__ == "__main__":
    main()
