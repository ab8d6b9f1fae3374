"""The part of `producer retry` that reopens checks whose jobs ended, but without a finding."""

import json

from models.store import lanes
from models.store.database import Tx
from worker.planning.contract import Checking, Lane, Planner


def reopen_unfinished_checks(tx: Tx, planner: Planner, run_id: str) -> None:
    if not isinstance(planner, Checking):
        return
    for lane, done in lanes.with_endings(tx, run_id):
        if keys := planner.unfinished_checks(Lane(lane.key, json.loads(lane.brief), lane.stamp), done):
            lanes.supersede(tx, lane.id, {key: done[key] for key in keys})
