"""Group commit: the threads of one process share transactions, and so share their cost."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from queue import SimpleQueue
from typing import Any, TypeVar

from models.database import Database, DatabaseDown, Tx

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")
# Takes every item waiting for it at once, and returns a result for each, or None if it has no results.
Verb = Callable[[Tx, Sequence[Item]], Sequence[Result] | None]

MAX_BATCH = 500  # Bounds how long one process keeps the turn.
OUTAGE_POLL_SECONDS = 0.5


class _Write:
    """A bare lock in place of a `Future`, which costs several times more to wait on."""

    def __init__(self, verb: Verb[Any, Any], item: object) -> None:
        self.verb, self.item = verb, item
        self.result: Any = None
        self.error: Exception | None = None
        self.pending = threading.Lock()
        self.pending.acquire()


class Writer:
    """Waits out an outage for as long as it takes, so a paid reply is written late rather than lost.

    A commit whose answer was lost is tried again, so every verb must be safe to repeat.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._writes: SimpleQueue[_Write] = SimpleQueue()
        threading.Thread(target=self._serve, name="writer", daemon=True).start()

    def commit(self, verb: Verb[Item, Result], item: Item) -> Result:
        write = _Write(verb, item)
        self._writes.put(write)
        write.pending.acquire()
        if write.error:
            raise write.error
        result: Result = write.result
        return result

    def _serve(self) -> None:
        while True:
            batch = [self._writes.get()]
            while len(batch) < MAX_BATCH and not self._writes.empty():
                batch.append(self._writes.get())
            self._resolve(batch)

    def _resolve(self, batch: list[_Write]) -> None:
        try:
            self._outlast_outage(batch)
        except Exception as error:
            if len(batch) > 1:  # One faulty write must not take the others with it.
                for write in batch:
                    self._resolve([write])
                return
            batch[0].error = error
        for write in batch:
            write.pending.release()

    def _outlast_outage(self, batch: list[_Write]) -> None:
        for tries in count():
            try:
                return self._transact(batch)
            except DatabaseDown as outage:
                if not tries:
                    log.warning("%s Replies are kept in memory until it is back.", outage)
                time.sleep(OUTAGE_POLL_SECONDS)

    def _transact(self, batch: list[_Write]) -> None:
        groups: dict[Verb[Any, Any], list[_Write]] = defaultdict(list)
        for write in batch:
            groups[write.verb].append(write)
        with self._database.write() as tx:
            for verb, writes in groups.items():
                for write, result in zip(writes, verb(tx, [w.item for w in writes]) or (), strict=False):
                    write.result = result
