"""How soon a dead worker's jobs restart, at the default lease."""

import time

from benchmarks.chaos.cluster import SLOTS
from benchmarks.chaos.faults import kill_worker
from tests.support.needs import wait_for

PROMISED_SECONDS = 60
TRIALS = 3
CALL_SECONDS = 600  # No call ends by itself while the clock runs.


def _trial(cluster):
    """Kills the dispatcher, the worst choice: another has to take over before anything is reaped."""
    cluster.model.asked.clear()
    calls = SLOTS * len(cluster.workers)  # Of fewer, the dispatcher might get none.
    cluster.sweep(calls, calls, "--detach").wait()
    wait_for(lambda: cluster.model.asked.total() == calls)
    leader = cluster.sql("SELECT dispatcher FROM fleet")[0].dispatcher
    lost = len(cluster.sql("SELECT id FROM jobs WHERE state = 'running' AND worker = %s", leader))
    killed = time.monotonic()
    kill_worker(cluster, next(host for host in cluster.workers if leader.startswith(host.name)))
    wait_for(lambda: cluster.model.asked.total() == calls + lost, 3 * PROMISED_SECONDS)
    seconds = time.monotonic() - killed
    cluster.producer("cancel").wait()
    return {"jobs": lost, "seconds": round(seconds, 1)}


def time_restarts(cluster):
    cluster.model.usual_seconds = CALL_SECONDS
    trials = [_trial(cluster) for _ in range(TRIALS)]
    in_time = all(trial["jobs"] and trial["seconds"] <= PROMISED_SECONDS for trial in trials)
    return {"lease": cluster.lease, "trials": trials, "checks": {"jobs restart within 60 s": in_time}}
