"""Rewrites what was read from a run's stored replies. The replies and the ledger stay as they are."""

import json
from collections.abc import Mapping

from models.frozen import Json
from models.store.database import Tx
from models.store.rows import JobRow, LaneRow


def load_lane(tx: Tx, run_id: str, key: str) -> tuple[LaneRow, dict[str, Json]]:
    """A lane, and the stored `Finished` of each of its jobs that is done, by key."""
    (lane,) = tx.rows(LaneRow, "SELECT * FROM lanes WHERE run_id = :run AND key = :key", run=run_id, key=key)
    jobs = tx.rows(JobRow, "SELECT key, ending FROM jobs WHERE lane_id = :id AND state = 'done'", id=lane.id)
    return lane, {job.key: json.loads(job.ending) for job in jobs if job.ending}


def save_lane(tx: Tx, lane_id: int, stamp: str, result: Json | None, endings: Mapping[str, Json]) -> None:
    tx.each(
        "UPDATE jobs SET ending = :ending WHERE lane_id = :lane AND key = :key",
        [{"lane": lane_id, "key": key, "ending": json.dumps(ending)} for key, ending in endings.items()],
    )
    tx.run(
        "UPDATE lanes SET stamp = :stamp, result = :result WHERE id = :lane",
        lane=lane_id,
        stamp=stamp,
        result=None if result is None else json.dumps(result),
    )
