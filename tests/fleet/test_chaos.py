"""The short form of benchmarks/chaos: each kind of fault once."""

import json
import os
import subprocess
import sys

import pytest

from benchmarks.chaos.faults import FAULTS
from tests.support.needs import ROOT, lacking, program

KINDS = {name for faults in FAULTS.values() for name in faults}


@pytest.mark.timeout(420)
def test_a_run_comes_through_every_fault(tmp_path):
    program("ip")
    if os.geteuid() or subprocess.run([program("unshare"), "--net", "--mount", "true"]).returncode:
        lacking("network namespaces need root")
    options = f"run --calls 400 --faults {len(KINDS)} --lease 3 --patience 300".split()
    command = [sys.executable, "-m", "benchmarks.chaos", *options, "--logs", tmp_path]
    ended = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE)
    report = json.loads(ended.stdout)
    assert [check for check, held in report["checks"].items() if not held] == []
    assert report["faults"].keys() == KINDS
    assert report["leases lost"] and report["calls unsettled"] and report["calls refused"]
    assert report["probes"] and report["calls with a bad key"]
