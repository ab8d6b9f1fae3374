"""The pace and the reservations of calls under a soft cap, during one look at the fleet."""

from collections import Counter
from collections.abc import Mapping

from models.plural import counted
from models.spec import ModelSpec
from models.store import lists, soft_cap
from models.store.database import Tx
from models.store.rows import JobRow, RunRow


class SlowStart:
    """Lets few calls start while their cost is unknown. It leaves those of any other model as they are."""

    def __init__(self, tx: Tx, runs: Mapping[str, RunRow]) -> None:
        self._tx, self._runs = tx, runs
        self._known: dict[tuple[str, str], tuple[soft_cap.History, Counter[str]]] = {}

    def _of(self, model: ModelSpec, job: JobRow) -> tuple[soft_cap.History, Counter[str]]:
        key = lists.root(self._runs[job.run_id]), model.alias
        if key not in self._known:
            self._known[key] = soft_cap.load(self._tx, *key), soft_cap.under_way(self._tx, *key)
        return self._known[key]

    def hold(self, model: ModelSpec | None, job: JobRow) -> str | None:
        """Why the job must wait for others of its model and role."""
        if not (model and model.under_soft_cap):
            return None
        history, under_way = self._of(model, job)
        if under_way[job.role] < (most := history.at_once(job.role)):
            return None
        return f"under the soft cap, {model.alias} gets {counted(most, f'{job.role} call')} at once"

    def reservation(self, model: ModelSpec | None, job: JobRow, planned: int) -> int:
        if not (planned and model and model.under_soft_cap):
            return planned
        return max(planned, self._of(model, job)[0].least_reservation)

    def count(self, model: ModelSpec | None, job: JobRow) -> None:
        """Notes that the job is to start."""
        if model and model.under_soft_cap:
            self._of(model, job)[1][job.role] += 1
