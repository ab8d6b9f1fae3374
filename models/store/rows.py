"""The types of rows: the SQLModel classes of `tables`, by which mypy checks every column that is read.

Queries on a call's path return the driver's own rows under these types, since building a model costs more
than the query, and importing SQLModel would slow every command's start. So an enum column holds the plain
value: compare it with `==`. A query that names its columns fills only those attributes.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from models.store.tables import CallRow, FleetRow, JobRow, LaneRow, RunRow, WorkerRow
else:
    CallRow = FleetRow = JobRow = LaneRow = RunRow = WorkerRow = tuple

__all__ = ["CallRow", "FleetRow", "JobRow", "LaneRow", "RunRow", "WorkerRow"]
