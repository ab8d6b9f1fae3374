"""Lets the simulator be right about questions that it cannot solve, by looking up the sweep's answer key."""

import threading
from itertools import islice

from models.spec import Kind
from models.store import runs
from models.store.database import Database
from models.store.stored_run import StoredRun
from worker.kinds.sweep.asking import conversation
from worker.kinds.sweep.design import Batch, Item


class AnswerKeys:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._keys: dict[str, str] = {}

    def find(self, prompt: str) -> str | None:
        """The answer key to a prompt, if a simulated sweep that is running asks it."""
        with self._lock:
            if prompt not in self._keys:
                with self._database.read() as tx:
                    active = [StoredRun(self._database, row) for row in runs.running(tx)]
                self._keys = {
                    "\n\n".join(turn.content for turn in conversation(sweep, item)): item.reference
                    for run in active
                    if run.simulated and run.kind is Kind.SWEEP
                    for sweep in Batch.of(run.spec).sweeps
                    for item in map(Item.model_validate, islice(run.items(sweep.source.key), sweep.items))
                }
            return self._keys.get(prompt)
