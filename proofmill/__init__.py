"""proofmill's Python client: starts, follows and reads runs, from a script or a notebook.

    run = proofmill.sweep(suite="countdown5", n=12, arms="offx4", model="simulator").wait()
    pandas.DataFrame(run.samples())

Each call drives the `producer` command in a process of its own, so it finds the same settings and runs as a
shell in this folder would, and none of the engine is loaded into yours.
"""

from proofmill.command import Error, ProofmillWarning, UsageError
from proofmill.finding import compare, open, runs
from proofmill.run import DryRun, Run, RunFailed
from proofmill.starting import audit, calibrate, fill, import_samples, optimize, solve, submit, sweep, write

__all__ = [
    "DryRun",
    "Error",
    "ProofmillWarning",
    "Run",
    "RunFailed",
    "UsageError",
    "audit",
    "calibrate",
    "compare",
    "fill",
    "import_samples",
    "open",
    "optimize",
    "runs",
    "solve",
    "submit",
    "sweep",
    "write",
]
