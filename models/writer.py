"""Group commit: the threads of one process share transactions, and so share their cost."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from queue import SimpleQueue
from typing import Any, TypeVar

from models.database import Database, DatabaseDown, Tx

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")
# Takes every item waiting for it at once, and returns a result for each, or None if it has no results.
Verb = Callable[[Tx, Sequence[Item]], Sequence[Result] | None]
Then = Callable[[Result | None, Exception | None], object]  # Takes a write's result, or its error.

MAX_BATCH = 500  # Bounds how long one process keeps the turn.
OUTAGE_POLL_SECONDS = 0.5


@dataclass(slots=True)
class _Write:
    verb: Verb[Any, Any]
    item: object
    then: Then[Any]
    result: Any = None

    def resolve(self, error: Exception | None) -> None:
        try:
            self.then(None if error else self.result, error)
        except Exception:  # The writer must outlive any fault, or paid replies would never be booked.
            log.exception("Unexpected error after a write")


class Writer:
    """Waits out an outage for as long as it takes, so a paid reply is written late rather than lost.

    A commit whose answer was lost is tried again, so every verb must be safe to repeat.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._writes: SimpleQueue[_Write] = SimpleQueue()
        threading.Thread(target=self._serve, name="writer", daemon=True).start()

    def post(self, verb: Verb[Item, Result], item: Item, then: Then[Result]) -> None:
        """Returns at once. `then` runs on the writer's thread, so it must be quick."""
        self._writes.put(_Write(verb, item, then))

    def commit(self, verb: Verb[Item, None], item: Item) -> None:
        outcome: SimpleQueue[Exception | None] = SimpleQueue()  # A `Future` costs far more to wait on.
        self.post(verb, item, lambda _, error: outcome.put(error))
        if error := outcome.get():
            raise error

    def _serve(self) -> None:
        while True:
            self._resolve([self._writes.get()], MAX_BATCH)

    def _resolve(self, batch: list[_Write], limit: int) -> None:
        try:
            self._outlast_outage(batch, limit)
        except Exception as error:
            if len(batch) == 1:
                batch[0].resolve(error)
            else:  # One faulty write must not take the others with it.
                for write in batch:
                    self._resolve([write], 1)
        else:
            for write in batch:
                write.resolve(None)

    def _outlast_outage(self, batch: list[_Write], limit: int) -> None:
        for tries in count():
            try:
                return self._transact(batch, limit)
            except DatabaseDown as outage:
                if not tries:
                    log.warning("%s Replies are kept in memory until it is back.", outage)
                time.sleep(OUTAGE_POLL_SECONDS)

    def _transact(self, batch: list[_Write], limit: int) -> None:
        """The batch grows to `limit` only once it has the turn, since more arrive during the wait."""
        with self._database.write() as tx:
            while len(batch) < limit and not self._writes.empty():
                batch.append(self._writes.get())
            groups: dict[Verb[Any, Any], list[_Write]] = defaultdict(list)
            for write in batch:
                groups[write.verb].append(write)
            for verb, writes in groups.items():
                for write, result in zip(writes, verb(tx, [w.item for w in writes]) or (), strict=False):
                    write.result = result
