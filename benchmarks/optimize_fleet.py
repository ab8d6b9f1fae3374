"""How many programs a minute one worker tries, and two, with a core each; and what a killed worker loses.

    python -m benchmarks.optimize_fleet

One explorer's program does a fixed amount of arithmetic. The other explorer's reply is held back, as if its
model were thinking, so that the first is run again and again. Redis, SQLite and the scripted model share the
workers' cores. At the end the workers are killed, and a new one finishes the run.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from producer.simulator.script import ScriptedReply
from tests.support.cli import PRODUCER, Cli
from tests.support.needs import wait_for
from tests.support.served import Served, Turnstile
from tests.support.services import RedisServer

PROGRAM = """```python
import random, sys
random.seed(int(sys.argv[1]))
print(max(random.getrandbits(48) for _ in range({draws})))
```"""
RUNS = "SELECT count(*) FROM jobs WHERE role = 'rerun' AND state = 'done'"


def measure(cores: list[int], draws: int, programs: int) -> str:
    with ExitStack() as stack:
        cli = Cli(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.callback(cli.close)
        gate = Turnstile(lambda asked: ScriptedReply(PROGRAM.format(draws=draws)), free=1)
        stack.callback((server := Served(gate).start()).shutdown)
        cli.configure(server.entry())
        cli.env |= {"PROOFMILL_BROKER_URL": stack.enter_context(RedisServer()).url}
        cli.env |= {"PROOFMILL_LEASE_SECONDS": "10"}
        (cli.folder / "problem.md").write_text("Find a large number.")
        (cli.folder / "check.py").write_text("def score(data):\n    return data\n")

        def worker(core: int) -> "subprocess.Popen[bytes]":
            command = ["taskset", "-c", str(core), PRODUCER, "worker"]
            process = subprocess.Popen(command, cwd=cli.folder, env=cli.env, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        def finished(runs: int) -> float:
            while cli.sql(RUNS)[0][0] < runs:
                assert all(each.poll() is None for each in workers), "a worker has ended"
                time.sleep(0.1)
            return time.monotonic()

        cli("migrate")
        workers = [worker(core) for core in cores]
        wait_for(lambda: len(cli.sql("SELECT id FROM workers")) == len(cores))
        flags = ("--model", "mine", "--explorers", 2, "--rounds", 1, "--reruns", 1000, "--detach", "--json")
        run = cli("optimize", "problem.md", "--verifier", "check.py", *flags).json["run"]
        began = finished(len(cores))
        rate = 60 * programs * len(cores) / (finished((programs + 1) * len(cores)) - began)

        before = int(cli("status", run, "--json").json["best"]["score"])
        for each in workers:
            each.send_signal(signal.SIGKILL)
        gate.open()
        worker(cores[0])
        ended = cli.start("watch", run, "--json").wait(900).json
        after = int((Path(ended["folder"]) / "best.json").read_text())
        kept = "yes" if ended["state"] == "done" and after >= before else "NO"
        return f"| {len(cores)} | {rate:.1f} | {kept} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--draws", type=int, default=10_000_000, help="The work of one program.")
    parser.add_argument("--programs", type=int, default=20, help="Programs that are timed, for each worker.")
    given, cores = parser.parse_args(), sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        sys.exit("This needs two cores.")
    print("| Workers | Programs a minute | Best object kept after `kill -9` |\n|---|---|---|")
    for count in (1, 2):
        print(measure(cores[:count], given.draws, given.programs), flush=True)


if __name__ == "__main__":
    main()
