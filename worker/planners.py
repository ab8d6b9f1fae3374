"""Which planner serves which kind of run."""

from importlib import import_module

from models.spec import Kind, RunSpec
from worker.planning import Planner

# Imported on first use, so a worker loads only what its runs need.
CLASSES = {
    Kind.SEARCH: "worker.proof.search:SearchPlanner",
    Kind.SWEEP: "worker.sweep.planner:SweepPlanner",
    Kind.AUDIT: "worker.proof.manuscript:AuditPlanner",
    Kind.CALIBRATE: "worker.proof.calibration:CalibrationPlanner",
}


def planner_for(spec: RunSpec) -> Planner:
    module, name = CLASSES[spec.kind].split(":")
    planner: Planner = getattr(import_module(module), name)(spec)
    return planner
