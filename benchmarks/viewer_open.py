"""How long the viewer takes to open a run of many calls, in Chromium.

    python benchmarks/viewer_open.py --calls 100000

A one-arm sweep of that many items runs on the simulator until a small cap pauses it. The rows of its first
item are then copied in SQLite for every other item, which takes seconds where buying them takes minutes.
Each opening has a new viewer and a new tab, so nothing is cached but the file. The last figure is the
time until the sweep's statistics, which are worked out behind the open page, appear on it.
"""

import argparse
import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from playwright.sync_api import Browser, expect, sync_playwright

PRODUCER = Path(sys.executable).with_name("producer")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("PROOFMILL_")}
FIRST_ID = 10_000_000  # Of the copied lanes and jobs.


def paused_sweep(folder: Path, items: int) -> str:
    rows = (f"What is {n} + 1?,{n + 1}\n" for n in range(items))
    (folder / "items.csv").write_text("question,answer\n" + "".join(rows))
    flags = f"--suite custom --data items.csv --n {items} --arms offx1 --model simulator --json"
    command = [PRODUCER, "sweep", *flags.split(), "--max-tokens", "200", "--budget", "0.002"]
    return json.loads(subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True).stdout)["run"]


def fill(file: Path, items: int) -> None:
    with closing(sqlite3.connect(file, timeout=60)) as database, database:
        lane, job = database.execute(
            "SELECT lane_id, jobs.id FROM lanes JOIN jobs ON lane_id = lanes.id WHERE lanes.key = ?",
            ["0/000000/0"],
        ).fetchone()
        others = f"SELECT id FROM lanes WHERE key LIKE '0/%' AND id <> {lane}"
        for table in ("replies", "calls"):
            database.execute(f"DELETE FROM {table} WHERE job_id <> {job}")
        database.execute(f"DELETE FROM jobs WHERE lane_id IN ({others})")
        database.execute(f"DELETE FROM lanes WHERE id IN ({others})")
        new = f"{FIRST_ID} + n"
        for table, source, changes in (
            ("lanes", f"id = {lane}", {"id": new, "key": "printf('0/%06d/0', n)"}),
            ("jobs", f"id = {job}", {"id": new, "lane_id": new}),
            ("calls", f"job_id = {job}", {"job_id": new, "cost": "cost + n * 7919 % 100003"}),
            ("replies", f"job_id = {job}", {"job_id": new}),
        ):
            names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            database.execute(
                f"""WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n + 1 < ?)
                    INSERT INTO {table} SELECT {", ".join(changes.get(name, f'"{name}"') for name in names)}
                    FROM copies, (SELECT * FROM {table} WHERE {source})""",
                [items],
            )
        database.execute("UPDATE runs SET spent = (SELECT sum(cost) FROM calls)")


def seconds(browser: Browser, folder: Path, run: str, calls: int) -> dict[str, float]:
    command = [PRODUCER, "view", run, "--port", "0", "--json"]
    viewer = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE)
    try:
        url = json.loads(viewer.stdout.readline())["url"]
        with browser.new_page() as page:
            page.set_default_timeout(600_000)
            took, opened = {}, time.perf_counter()
            page.goto(url)
            page.wait_for_selector("#calls tbody tr")
            took["Open the run, until its calls are listed"] = time.perf_counter() - opened
            expect(page.locator("#calls [role=status]")).to_have_text(f"1–25 of {calls:,}")

            start = time.perf_counter()
            with page.expect_response(lambda answer: "order=usd" in answer.url):
                page.locator("#calls").get_by_role("button", name="Cost").dispatch_event("click")
            took["Sort them by cost"] = time.perf_counter() - start

            start = time.perf_counter()
            page.locator("#calls tbody a").last.dispatch_event("click")
            page.wait_for_selector("dialog pre")
            took["Open one call"] = time.perf_counter() - start

            page.wait_for_selector("#items tbody tr")
            expect(page.locator("#result .card")).to_contain_text(f"{calls:,} items")
            return took | {"The statistics appear": time.perf_counter() - opened}
    finally:
        viewer.terminate()
        viewer.wait()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        run = paused_sweep(folder, options.calls)
        fill(folder / "results" / "proofmill.db", options.calls)
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
        )
        trials = [seconds(browser, folder, run, options.calls) for _ in range(options.repeats)]
    print(f"| {options.calls:,} calls | Median, s | Worst, s |\n| --- | --: | --: |")
    for step in trials[0]:
        times = [trial[step] for trial in trials]
        print(f"| {step} | {statistics.median(times):.2f} | {max(times):.2f} |")


if __name__ == "__main__":
    main()
