"""What a run has learned of the calls that it makes under a soft cap. A list learns for all its members."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from models.store import documents, lists
from models.store.database import Tx
from models.store.lists import RootId

MOST_AT_ONCE = 8  # For one model and role.
MARGIN = 2  # A call reserves this many times the dearest so far.


class Settled(NamedTuple):
    """A call whose cost is known, at least from below."""

    run_id: str
    model: str
    role: str
    cost: int


@dataclass
class History:
    """One model's calls in one run."""

    dearest: int = 0  # Picodollars.
    settled: dict[str, int] = field(default_factory=dict)  # By role, since the run was last resumed.

    def at_once(self, role: str) -> int:
        """One more for each call that has settled, so that each wave is at most twice the one before."""
        return min(MOST_AT_ONCE, 1 + self.settled.get(role, 0))

    @property
    def least_reservation(self) -> int:
        return MARGIN * self.dearest


def load(tx: Tx, root: RootId, model: str) -> History:
    return History(**documents.load(tx, root, f"soft-cap/{model}"))


def _store(tx: Tx, root: RootId, model: str, history: History) -> None:
    documents.store(tx, root, f"soft-cap/{model}", vars(history))


def record(tx: Tx, calls: Iterable[Settled]) -> None:
    for call in calls:
        root = lists.load_root(tx, call.run_id)
        history = load(tx, root, call.model)
        history.dearest = max(history.dearest, call.cost)
        history.settled[call.role] = history.settled.get(call.role, 0) + 1
        _store(tx, root, call.model, history)


def start_slowly(tx: Tx, run_id: str, model: str) -> None:
    """Goes back to one call at a time, and takes in those that were made before the cap was soft."""
    sql = f"SELECT max(cost) FROM calls WHERE {lists.scope(tx, run_id)} AND model = :model"
    booked = int(tx.value(sql, run=run_id, model=model) or 0)
    root = lists.load_root(tx, run_id)
    _store(tx, root, model, History(max(booked, load(tx, root, model).dearest)))


def under_way(tx: Tx, root: RootId, model: str) -> Counter[str]:
    """How many of the model's calls are queued, in flight or at the provider, by role."""
    sql = f"""SELECT role, count(*) AS jobs FROM jobs WHERE state IN ('queued', 'running', 'submitted')
              AND {lists.scope(tx, root)} AND channel = :model GROUP BY role"""
    return Counter(dict(tx.rows(tuple[str, int], sql, run=root, model=model)))
