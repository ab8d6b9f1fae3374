"""Lets the simulator be right about questions that it cannot solve, by looking up the sweep's answer key."""

import threading

from models import runs
from models.database import Database
from models.spec import Kind


class AnswerKeys:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._keys: dict[str, str] = {}

    def find(self, prompt: str) -> str | None:
        """Only simulated sweeps that are running are read."""
        with self._lock:
            if prompt not in self._keys:
                with self._database.read() as tx:
                    suites = [
                        items
                        for run in runs.running(tx)
                        if run.simulated and run.kind == Kind.SWEEP
                        for items in runs.document(tx, run.id, "material").values()
                    ]
                self._keys = {item["prompt"]: item["reference"] for items in suites for item in items}
            return self._keys.get(prompt)
