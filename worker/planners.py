"""Which planner serves which kind of run."""

from importlib import import_module

from models.spec import Kind, RunSpec
from worker.planning import Planner

# Imported on first use, so that the embedded stack loads only what its run needs.
CLASSES = {
    Kind.SEARCH: "worker.proof.search:SearchPlanner",
    Kind.SWEEP: "worker.sweep.planner:SweepPlanner",
    Kind.AUDIT: "worker.proof.manuscript:AuditPlanner",
    Kind.CALIBRATE: "worker.proof.calibration:CalibrationPlanner",
}


def preload() -> None:
    """For a worker that starts ahead of its runs. A first use may fall within the fleet's write turn."""
    for name in CLASSES.values():
        import_module(name.partition(":")[0])


def planner_for(spec: RunSpec) -> Planner:
    module, name = CLASSES[spec.kind].split(":")
    planner: Planner = getattr(import_module(module), name)(spec)
    return planner
