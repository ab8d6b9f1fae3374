"""Group commit: the threads of one process share transactions, and so share their cost."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class _Write:
    verb: Verb[Any, Any]
    item: object
    outcome: Future[Any] = field(default_factory=Future)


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
        result: Result = write.outcome.result()
        return result

    def _serve(self) -> None:
        while True:
            batch = [self._writes.get()]
            while len(batch) < MAX_BATCH and not self._writes.empty():
                batch.append(self._writes.get())
            self._resolve(batch)

    def _resolve(self, batch: list[_Write]) -> None:
        try:
            results = self._outlast_outage(batch)
        except Exception as error:
            if len(batch) == 1:
                batch[0].outcome.set_exception(error)
            else:  # One faulty write must not take the others with it.
                for write in batch:
                    self._resolve([write])
        else:
            for write, result in results:
                write.outcome.set_result(result)

    def _outlast_outage(self, batch: list[_Write]) -> list[tuple[_Write, object]]:
        warned = False
        while True:
            try:
                return self._transact(batch)
            except DatabaseDown as outage:
                if not warned:
                    log.warning("%s Replies are kept in memory until it is back.", outage)
                    warned = True
                time.sleep(OUTAGE_POLL_SECONDS)

    def _transact(self, batch: list[_Write]) -> list[tuple[_Write, object]]:
        groups: dict[Verb[Any, Any], list[_Write]] = defaultdict(list)
        for write in batch:
            groups[write.verb].append(write)
        results: list[tuple[_Write, object]] = []
        with self._database.write() as tx:
            for verb, writes in groups.items():
                answers = verb(tx, [write.item for write in writes]) or [None] * len(writes)
                results.extend(zip(writes, answers, strict=True))
        return results
