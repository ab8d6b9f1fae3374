"""The ledger's latest real calls, from which a dry run learns what models use."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from models.config.settings import Settings
from models.errors import UserError
from models.spec import Kind
from models.store.schema import check_schema, open_for_reading

LATEST_RUNS, LATEST_CALLS = 100, 5_000


class PastCall(NamedTuple):
    """A call that was answered, with its tokens as the provider counted them."""

    run: str
    kind: str
    run_state: str
    lane: int
    key: str  # Its job's.
    role: str
    model: str  # The name that the provider was asked for.
    effort: str
    output: int


_LATEST = """
SELECT latest.id AS run, latest.kind, latest.state AS run_state, jobs.lane_id AS lane, jobs.key, calls.role,
       calls.model_asked AS model, calls.effort, calls.output
FROM (SELECT id, kind, state FROM runs WHERE NOT simulated AND spent > 0 AND kind IN :kinds
      ORDER BY created_at DESC LIMIT :runs) AS latest
JOIN calls ON calls.run_id = latest.id JOIN jobs ON jobs.id = calls.job_id
WHERE calls.state = 'settled' AND calls.finish IS NOT NULL AND NOT calls.estimated AND NOT calls.simulated
ORDER BY calls.job_id DESC LIMIT :calls"""


def latest_calls(settings: Settings, kinds: Collection[Kind]) -> Sequence[PastCall]:
    """Those of paid runs of these kinds. A database that is missing or cannot be read has none."""
    try:
        database = open_for_reading(settings)
        try:
            check_schema(database)
            with database.read() as tx:
                names = [kind.value for kind in kinds]
                return tx.rows(PastCall, _LATEST, kinds=names, runs=LATEST_RUNS, calls=LATEST_CALLS)
        finally:
            database.engine.dispose()
    except (UserError, OSError):
        return ()
