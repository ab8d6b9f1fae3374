"""One run, with faults spread over its calls and a cap that it meets several times."""

import json
import random
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import islice

from benchmarks.chaos import witness
from benchmarks.chaos.cluster import SLOTS, USUAL_SECONDS
from benchmarks.chaos.faults import FAULTS

PAUSED = 4
LAST_FAULT_AT = 0.8  # Of the calls, so that every fault meets a run that is still going.
USD_PER_CALL = Decimal("0.00025")  # About right for the script's replies.
CAP_STEPS = 2
POLL_SECONDS = 0.05


def _shuffled(dice):
    """Every kind of fault once, in a seeded order, over and over."""
    kinds = [(target, name) for target, faults in FAULTS.items() for name in faults]
    while True:
        yield from dice.sample(kinds, len(kinds))


class Storm:
    def __init__(self, cluster, options):
        self._cluster = cluster
        self._dice = random.Random(options.seed)
        self._coming = list(islice(_shuffled(self._dice), options.faults))
        self._calls_apart = options.calls * LAST_FAULT_AT / (options.faults + 1)
        self._lines = defaultdict(lambda: ThreadPoolExecutor(1))  # One fault at a time on each thing.
        self._begun = []
        self._started = time.monotonic()
        self.struck = []

    def advance(self):
        for fault in self._begun:
            if fault.done():
                fault.result()
        if self._coming and len(self._cluster.model.asked) >= self._calls_apart * (len(self._begun) + 1):
            target, name = self._coming.pop(0)
            victims = (self._dice.choice(self._cluster.workers),) if target == "worker" else ()
            self._begun.append(self._lines[target, victims].submit(self._strike, target, name, victims))
        if not self._coming:  # On a fast machine, the last calls slow down for the faults still in line.
            waiting = len(self.struck) < len(self._begun)
            self._cluster.model.usual_seconds = 2 * self._cluster.lease if waiting else USUAL_SECONDS

    def _strike(self, target, name, victims):
        seconds, asked = time.monotonic() - self._started, len(self._cluster.model.asked)
        print(f"{seconds:4.0f} s, {asked} asked: {name}", *(v.name for v in victims), file=sys.stderr)
        self.struck.append(name)
        FAULTS[target][name](self._cluster, *victims)

    def blow_over(self):
        for fault in self._begun:
            fault.result()


def weather(cluster, options):
    witness.install(cluster)
    storm, started = Storm(cluster, options), time.monotonic()
    cap = step = USD_PER_CALL * options.calls / CAP_STEPS
    bills_at_caps, pauses = [], []
    # Fewer calls than slots, so that the others can take over from a worker that is lost.
    cluster.following = cluster.sweep(options.calls, SLOTS * (options.workers - 1), "--budget", cap)
    while (code := cluster.following.poll()) != 0:
        assert time.monotonic() - started < options.patience, "the run did not finish"
        if code == PAUSED:
            bills_at_caps.append((witness.bill(cluster), cap))
            pauses.append(json.loads((cluster.folder / "summary.json").read_text())["reason"])
            cap += step
        if code is not None:
            cluster.following = cluster.producer("resume", "--budget", cap)
        storm.advance()
        time.sleep(POLL_SECONDS)
    seconds, struck = time.monotonic() - started, Counter(storm.struck)
    storm.blow_over()
    report = witness.verdict(cluster, options.calls, bills_at_caps, cap, pauses)
    report["checks"]["every fault struck during the run"] = struck.total() == options.faults
    return {"seed": options.seed, "seconds": round(seconds), "faults": dict(sorted(struck.items()))} | report
