"""Puts a fleet through seeded faults, then checks its ledger against the server's bill. Needs root.

    python -m benchmarks.chaos run --calls 10000 --faults 100 --seed 1
    python -m benchmarks.chaos restart

Each prints one JSON object, and exits with 1 if a check fails. Replies and dollars are simulated.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.chaos.cluster import Cluster
from benchmarks.chaos.restart import time_restarts
from benchmarks.chaos.storm import weather

# The kernel removes every process, address and mount of these namespaces when their first process ends.
ISOLATE = "setpriv --pdeathsig KILL unshare --net --mount --pid --fork --mount-proc --kill-child"


def arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenario", choices=["run", "restart"])
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--workers", type=int, default=3)
    parser.add_argument("--lease", type=float, default=6, help="seconds, for `run`; faults scale with it")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--patience", type=float, default=1800, help="seconds until it gives up")
    parser.add_argument("--logs", type=Path, help="a folder to keep the processes' logs in")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    return parser.parse_args()


def main():
    options = arguments()
    if not options.inside:
        if os.geteuid():
            sys.exit("Network namespaces need root.")
        with tempfile.TemporaryDirectory(prefix="proofmill-chaos-") as folder:
            command = [*ISOLATE.split(), sys.executable, "-m", __package__, *sys.argv[1:], "--inside", folder]
            return subprocess.run(command).returncode
    assert os.getpid() == 1, "--inside is for the new namespaces only"
    lease = options.lease if options.scenario == "run" else None
    try:
        with Cluster(options.inside, options.workers, lease, options.seed) as cluster:
            report = weather(cluster, options) if lease else time_restarts(cluster)
    finally:
        if options.logs:
            shutil.copytree(options.inside / "logs", options.logs, dirs_exist_ok=True)
    print(json.dumps({"simulated": True} | report, indent=2))
    return int(not all(report["checks"].values()))


sys.exit(main())
