"""A solve is planned as a sweep of one arm, whose items have no key."""

from worker.kinds.sweep.planner import SweepPlanner

PLANNER = SweepPlanner
